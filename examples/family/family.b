% What is a grandmother? The family is that of the Greek gods.

:- modeh(*, grandmother(+god, +god)).
:- modeb(*, parent(+god, -god)).
:- modeb(1, female(+god)).
:- modeb(1, male(+god)).

:- determination(grandmother/2, parent/2).
:- determination(grandmother/2, female/1).
:- determination(grandmother/2, male/1).

parent(Parent, Child) :- child(Child, Parent, _).
parent(Parent, Child) :- child(Child, _, Parent).

% child(Child, Mother, Father)
child(cronus, gaia, uranus).
child(rhea, gaia, uranus).
child(zeus, rhea, cronus).
child(hera, rhea, cronus).
child(demeter, rhea, cronus).
child(ares, hera, zeus).
child(hebe, hera, zeus).
child(persephone, demeter, zeus).
child(harmonia, aphrodite, ares).

female(aphrodite).
female(demeter).
female(gaia).
female(harmonia).
female(hebe).
female(hera).
female(persephone).
female(rhea).

male(ares).
male(cronus).
male(uranus).
male(zeus).

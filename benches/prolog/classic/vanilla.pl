% A meta-interpreter that reads the program with clause/2 and builds a proof.
:- dynamic sorted/2, inserted/3.

run(First) :- numlist(1, 500, Up), reverse(Up, Down), prove(sorted(Down, [First|_]), _).

prove(true, true) :- !.
prove((A, B), (P, Q)) :- !, prove(A, P), prove(B, Q).
prove(Goal, Goal) :- predicate_property(Goal, built_in), !, call(Goal).
prove(Goal, Goal-Proof) :- clause(Goal, Body), prove(Body, Proof).

sorted([], []).
sorted([X|Xs], Zs) :- sorted(Xs, Ys), inserted(Ys, X, Zs).

inserted([], X, [X]).
inserted([Y|Ys], X, [Y|Zs]) :- X > Y, inserted(Ys, X, Zs).
inserted([Y|Ys], X, [X, Y|Ys]) :- X =< Y.

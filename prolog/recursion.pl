% Calls to the predicate being learnt, as Aleph proves them.
%
% Left is the number of levels that a goal may use, its own included. Counted is `calls` when the
% task sets `depth`, so that the machine counts every call, and otherwise `literals`: only the
% literals of the candidate and the theory count.

%!  '$assuming'(+Assumed, +Counted, +Left, :Goal) is nondet.
%   Proves Goal, with Assumed standing between the background and the theory.
'$assuming'(Assumed, Counted, Left, Goal) :-
    b_setval('$assumed', Assumed-Counted),
    '$literals'([Goal], Counted, Left).

%!  '$target'(?Goal, ?MachineLeft) is nondet.
%   The target's last clause calls this, with the machine's count if it keeps one.
'$target'(Goal, MachineLeft) :-
    b_getval('$assumed', Assumed-Counted),
    (   Counted == calls
    ->  '$hypothesis'(Assumed, Goal, calls, MachineLeft)
    ;   b_getval('$levels', Left),
        '$hypothesis'(Assumed, Goal, literals, Left),
        b_setval('$levels', Left)
    ).

% The first answer from what is assumed is final.
'$hypothesis'(Assumed, Goal, Counted, Left) :-
    (   '$assumed'(Assumed, Goal, Counted, Left)
    ->  true
    ;   '$learnt'(Goal, Body),
        '$literals'(Body, Counted, Left)
    ).

'$assumed'(examples_but(Seed), Goal, _, _) :-
    '$example'(Goal, Number),
    Number \== Seed.
'$assumed'(clause(Head, Body), Goal, Counted, Left) :-
    copy_term(Head-Body, Goal-Literals),
    (   Literals = [_, _|_]
    ->  Lower is Left - 1
    ;   Lower = Left
    ),
    '$literals'(Literals, Counted, Lower).

'$literals'([], _, _).
'$literals'([Literal|Literals], Counted, Left) :-
    Left > 0,
    (   Counted == calls
    ->  '$with_depth'(Left, Literal)
    ;   Below is Left - 1,
        b_setval('$levels', Below),
        call(Literal)
    ),
    '$literals'(Literals, Counted, Left).

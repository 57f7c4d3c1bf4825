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

%!  '$assume_examples' is det.
%   In the rest of a hook, the positives are facts of their targets, as they are in Progol.
'$assume_examples' :- b_setval('$assumed', examples_and([])-literals).

%!  '$assume_hypothesis' is semidet.
%   Likewise, and the clause under test is one of its target's.
'$assume_hypothesis' :-
    hypothesis(Head, Body, _),
    goals_to_list(Body, Literals),
    b_setval('$assumed', examples_and(clause(Head, Literals))-literals).

'$hypothesis'(examples_and(Clause), Goal, Counted, Left) :-
    !,
    (   '$example'(Goal, _)
    ;   '$assumed'(Clause, Goal, Counted, Left)
    ;   '$learnt'(Goal, Body),
        '$literals'(Body, Counted, Left)
    ).
% The first answer from what else is assumed is final.
'$hypothesis'(Assumed, Goal, Counted, Left) :-
    (   '$assumed'(Assumed, Goal, Counted, Left)
    ->  true
    ;   '$learnt'(Goal, Body),
        '$literals'(Body, Counted, Left)
    ).

% Another target has been learnt already, and its rules give all its answers.
'$assumed'(examples_but(Seed), Goal, _, _) :-
    \+ ( '$example'(Own, Seed), functor(Own, Name, Arity), \+ functor(Goal, Name, Arity) ),
    '$example'(Goal, Number),
    Number \== Seed.
'$assumed'(clause(Head, Body), Goal, Counted, Left) :-
    copy_term(Head-Body, Goal-Literals),
    (   Literals = [_, _|_]
    ->  Lower is Left - 1
    ;   Lower = Left
    ),
    '$literals'(Literals, Counted, Lower).
% A candidate that calls itself with the same arguments would take time exponential in the depth.
% So the outcomes of ground calls that led to many others are kept, for the rest of one proof.
'$assumed'(remembered(Clause, Memory), Goal, Counted, Left) :-
    Memory = memory(Calls, _, Known),
    Next is Calls + 1,
    nb_setarg(1, Memory, Next),
    (   \+ ground(Goal)
    ->  '$assumed'(Clause, Goal, Counted, Left)
    ;   '$recalled'(Known, Goal, Left, Outcome)
    ->  Outcome == true
    ;   ( '$assumed'(Clause, Goal, Counted, Left) -> Outcome = true ; Outcome = false ),
        '$remember'(Memory, Calls, known(Goal, Left, Outcome)),
        Outcome == true
    ).

'$recalled'([Known|Others], Goal, Left, Outcome) :-
    (   Known = known(Goal, Left, Outcome)
    ->  true
    ;   '$recalled'(Others, Goal, Left, Outcome)
    ).

% The list is copied and searched whole, so it is kept short.
'$remember'(Memory, Before, Outcome) :-
    Memory = memory(Calls, Count, Known),
    (   Calls - Before > 8,
        Count < 200
    ->  More is Count + 1,
        nb_setarg(2, Memory, More),
        nb_setarg(3, Memory, [Outcome|Known])
    ;   true
    ).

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

% Proofs that the rule learner needs, and that the machine does not make.

%!  '$explanation'(+Goal, +Abducibles, +Opened, +Most, -Atoms) is nondet.
%   Goal follows if the ground Atoms are assumed (SOLD resolution, Yamamoto 1997). There are from
%   one to Most of them, each of a predicate in Abducibles. Opened has the predicates that can
%   come to call one of those.
'$explanation'(Goal, Abducibles, Opened, Most, Atoms) :-
    '$explain'(Goal, rules(Abducibles, Opened, Most), 10, [], Assumed),
    Assumed = [_|_],
    ground(Assumed),
    sort(Assumed, Atoms).

'$explain'(Goal, Rules, Depth, Atoms0, Atoms) :-
    (   var(Goal)
    ->  instantiation_error(Goal)
    ;   Goal = (First, Second)
    ->  '$explain'(First, Rules, Depth, Atoms0, Atoms1),
        '$explain'(Second, Rules, Depth, Atoms1, Atoms)
    ;   Goal = (If -> Then ; Else)
    ->  (   call(If)
        ->  '$explain'(Then, Rules, Depth, Atoms0, Atoms)
        ;   '$explain'(Else, Rules, Depth, Atoms0, Atoms)
        )
    ;   Goal = (Either ; Or)
    ->  (   '$explain'(Either, Rules, Depth, Atoms0, Atoms)
        ;   '$explain'(Or, Rules, Depth, Atoms0, Atoms)
        )
    ;   '$explain_call'(Goal, Rules, Depth, Atoms0, Atoms)
    ).

'$explain_call'(Goal, Rules, Depth, Atoms0, Atoms) :-
    Rules = rules(Abducibles, Opened, Most),
    functor(Goal, Name, Arity),
    (   memberchk(Name/Arity, Abducibles)
    ->  (   call(Goal),
            Atoms = Atoms0
        ;   member(Goal, Atoms0),
            Atoms = Atoms0
        ;   length(Atoms0, Count),
            Count < Most,
            Atoms = [Goal|Atoms0]
        )
    ;   memberchk(Name/Arity, Opened)
    ->  Depth > 0,
        Below is Depth - 1,
        findall(Goal-Body, clause(Goal, Body), Clauses),
        '$explain_by'(Clauses, Goal, Rules, Below, Atoms0, Atoms)
    ;   call(Goal),
        Atoms = Atoms0
    ).

'$explain_by'([Head-Body|Clauses], Goal, Rules, Depth, Atoms0, Atoms) :-
    (   '$around_cut'(Body, Guard, Rest)
    ->  (   Goal = Head,
            '$explain'(Guard, Rules, Depth, Atoms0, Atoms1)
        ->  '$explain'(Rest, Rules, Depth, Atoms1, Atoms)
        ;   '$explain_by'(Clauses, Goal, Rules, Depth, Atoms0, Atoms)
        )
    ;   (   Goal = Head,
            '$explain'(Body, Rules, Depth, Atoms0, Atoms)
        ;   '$explain_by'(Clauses, Goal, Rules, Depth, Atoms0, Atoms)
        )
    ).

'$around_cut'(Body, Guard, Rest) :-
    (   Body == !
    ->  Guard = true,
        Rest = true
    ;   nonvar(Body),
        Body = (First, Others),
        (   First == !
        ->  Guard = true,
            Rest = Others
        ;   Guard = (First, More),
            '$around_cut'(Others, More, Rest)
        )
    ).

%!  '$random_member_of'(+Type, -Member) is nondet.
%   Member is of the Type, by a proof that tries the user's clauses in a random order.
'$random_member_of'(Type, Member) :-
    Goal =.. [Type, Member],
    '$random_proof'(Goal, 32).

'$random_proof'((First, Second), Depth) :-
    !,
    '$random_proof'(First, Depth),
    '$random_proof'(Second, Depth).
'$random_proof'(Goal, Depth) :-
    (   current_predicate(_, Goal)
    ->  Depth > 0,
        Below is Depth - 1,
        findall(Goal-Body, clause(Goal, Body), Clauses),
        random_permutation(Clauses, Shuffled),
        member(Goal-Chosen, Shuffled),
        '$random_proof'(Chosen, Below)
    ;   call(Goal)
    ).

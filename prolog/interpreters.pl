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

%!  '$random_members_of'(+Type, +Seen, +Count, -Member) is nondet.
%   Member is of the Type, Count times, by a proof that tries the user's clauses in a random order.
%   A clause is the likelier to come first, the more often it is used to prove the members Seen.
'$random_members_of'(Type, Seen, Count, Member) :-
    findall(Use, ( member(Old, Seen), Proved =.. [Type, Old],
                   once('$clauses_used'(Proved, Used, [])), member(Use, Used) ), All),
    keysort(All, Sorted),
    group_pairs_by_key(Sorted, Groups),
    findall(Key-Bag, ( member(Key-Clauses, Groups), Bag =.. [used|Clauses] ), Uses),
    Goal =.. [Type, Member],
    between(1, Count, _),
    once('$random_proof'(Goal, Uses, 32)).

'$clauses_used'((First, Second), Used, Rest) :-
    !,
    '$clauses_used'(First, Used, Middle),
    '$clauses_used'(Second, Middle, Rest).
'$clauses_used'(Goal, Used, Rest) :-
    (   current_predicate(_, Goal)
    ->  functor(Goal, Name, Arity),
        Used = [Name/Arity-(Head-Body)|Below],
        (   clause(Goal, true)
        ->  Head-Body = Goal-true,
            Below = Rest
        ;   functor(Head, Name, Arity),
            clause(Head, Body),
            copy_term(Head-Body, Goal-Instance),
            '$clauses_used'(Instance, Below, Rest)
        )
    ;   catch(Goal, error(_, _), fail),
        Used = Rest
    ).

'$random_proof'((First, Second), Uses, Depth) :-
    !,
    '$random_proof'(First, Uses, Depth),
    '$random_proof'(Second, Uses, Depth).
'$random_proof'(Goal, Uses, Depth) :-
    (   current_predicate(_, Goal)
    ->  Depth > 0,
        Below is Depth - 1,
        '$random_clause'(Goal, Uses, Body),
        '$random_proof'(Body, Uses, Below)
    ;   call(Goal)
    ).

'$random_clause'(Goal, Uses, Body) :-
    functor(Goal, Name, Arity),
    memberchk(Name/Arity-Bag, Uses),
    functor(Bag, _, Used),
    predicate_property(Goal, number_of_clauses(Defined)),
    Most is Used + Defined,
    random_between(1, Most, At),
    arg(At, Bag, Clause),
    copy_term(Clause, Goal-Body).
'$random_clause'(Goal, _, Chosen) :-
    findall(Goal-Body, clause(Goal, Body), Clauses),
    random_permutation(Clauses, Shuffled),
    member(Goal-Chosen, Shuffled).

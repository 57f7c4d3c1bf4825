% Progol's directives in Hornbeam's terms, and what its modes and constraints need.

%!  progol(+Directive) is semidet.
%   Runs a directive with the meaning that it has in Progol's files, such as set(c, 2).
progol(Directive) :-
    must_be(callable, Directive),
    (   Directive = (First, Second)
    ->  progol(First),
        progol(Second)
    ;   '$progol_directive'(Directive, Goal)
    ->  call(Goal)
    ;   '$refuse_left_out'(Directive),
        call(Directive)
    ).

% CProgol 4.4 allows one body literal more than c.
'$progol_directive'(set(c, Most), (Length is Most + 2, set(clauselength, Length))).
'$progol_directive'(set(noise, Percent), Goal) :-
    (   Percent =:= 0
    ->  Goal = (noset(noise), noset(minacc))
    ;   Goal = (Least is (100 - Percent) / 100, set(minacc, Least), set(noise, inf))
    ).
'$progol_directive'(set(Bound, _), true) :- memberchk(Bound, [h, r]).
'$progol_directive'(set(posonly), (set(evalfn, posonly), set(inflate, 400))).
'$progol_directive'(unset(posonly), set(evalfn, compression)).
'$progol_directive'(set(Flag), Goal) :- '$progol_flag'(Flag, true, Goal).
'$progol_directive'(unset(Flag), Goal) :- '$progol_flag'(Flag, false, Goal).
'$progol_directive'(modeb(Recall, Mode), modeb(100, Mode)) :- Recall == (*).
'$progol_directive'(op(Priority, Kind, Name), op(Standard, Kind, Name)) :-
    '$standard_priority'(Priority, Standard).
'$progol_directive'(randomseed, true).
'$progol_directive'(fixedseed, true).
% Every predicate with a head mode is generalised once the file has been read.
'$progol_directive'(generalise(_), true).
'$progol_directive'(quit, true).

'$progol_flag'(splitting, Value, set(splitvars, Value)).
'$progol_flag'(condition, Value, set(condition, Value)).
'$progol_flag'(Flag, _, true) :-
    memberchk(Flag, [cover, full_pruning, memoing, reductive, searching, tracing]).

'$progol_defaults' :-
    forall(member(Name-Value, [ progol-true, evalfn-compression, search-heuristic, i-3, nodes-200,
                                clauselength-6, splitvars-true, condition-true, gsamplesize-1000,
                                prune_rules-true ]),
           set(Name, Value)),
    op(900, fy, not),
    op(600, xfx, +/-),
    op(200, fy, #).

% Progol's priorities end at 255. The pairs are those of the operators that both tables have.
'$standard_priority'(Priority, Standard) :-
    append(_, [Low-From, High-To|_],
           [0-0, 10-200, 21-400, 31-500, 40-700, 60-900, 252-1000, 253-1050, 254-1100, 255-1200]),
    Priority =< High,
    !,
    Standard is From + ceiling((Priority - Low) * (To - From) / (High - Low)).

%!  '$progol_constraint'(+Body, -Clause) is det.
%   Clause is the constraint that Body is false. Its calls of clause/2 see the positives.
'$progol_constraint'(Body, (aleph_false :- Ours)) :- '$seeing_examples'(Body, Ours).

'$seeing_examples'(Goal, Ours) :-
    (   var(Goal)
    ->  Ours = Goal
    ;   Goal = clause(Head, Body)
    ->  Ours = ( Body = true, example(_, pos, Head) ; Goal )
    ;   Goal =.. [Name|Goals],
        memberchk(Name, [',', ;, ->, \+, not])
    ->  maplist('$seeing_examples', Goals, Inner),
        Ours =.. [Name|Inner]
    ;   Ours = Goal
    ).

%!  '$has_type'(+Type, +Term) is semidet.
%   A type is tried on terms of every kind, so an error is only a failure.
'$has_type'(Type, Term) :- catch(call(Type, Term), error(_, _), fail).

%!  '$bounds'(?Comparison) is nondet.
%   Comparison holds. A side that is unbound is the other, and then ever further from it.
'$bounds'(Comparison) :-
    Comparison =.. [Name, Left, Right],
    ( memberchk(Name, [<, =<]) -> Low = Left, High = Right ; Low = Right, High = Left ),
    (   number(Low), var(High)
    ->  between(0, 100, Step), High is Low + Step
    ;   var(Low), number(High)
    ->  between(0, 100, Step), Low is High - Step
    ;   number(Low), number(High)
    ),
    call(Comparison).

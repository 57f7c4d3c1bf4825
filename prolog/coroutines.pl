% Goals that wait for bindings, and the goals that stand for attributes.

:- meta_predicate freeze(?, 0), when(+, 0).

% The machine calls this with a bound(Name, Value, Other) for each attribute of the variables
% that were bound.
'$wake'([]).
'$wake'([bound(Name, Value, Other)|Rest]) :-
    (   Rest == []
    ->  '$wake_attribute'(Name, Value, Other)
    ;   '$wake_attribute'(Name, Value, Other),
        '$wake'(Rest)
    ).

'$wake_attribute'(freeze, Goals, Other) :- !,
    ( var(Other) -> '$freeze'(Other, Goals) ; '$call_frozen'(Goals) ).
'$wake_attribute'(when, Suspensions, _) :- !,
    '$resume_each'(Suspensions).
'$wake_attribute'(Module, Value, Other) :-
    '$attribute_hook'(Module, attr_unify_hook/2, Hook),
    call(Hook, Value, Other).

'$attribute_hook'(Module, Name/Arity, Hook) :-
    atomic_list_concat([Module, Name], :, Private),
    ( current_predicate(Private/Arity) -> Hook = Private ; Hook = Name ).

%! freeze(?Var, :Goal) is nondet.
%  Calls Goal as soon as Var is bound.
freeze(Var, Goal) :- ( var(Var) -> '$freeze'(Var, goal(Goal)) ; call(Goal) ).

'$freeze'(Var, Goals) :-
    (   get_attr(Var, freeze, Earlier)
    ->  put_attr(Var, freeze, both(Earlier, Goals))
    ;   put_attr(Var, freeze, Goals)
    ).

'$call_frozen'(goal(Goal)) :- call(Goal).
'$call_frozen'(both(Earlier, Later)) :- '$call_frozen'(Earlier), '$call_frozen'(Later).

%! frozen(@Term, -Goal) is det.
%  Goal is the conjunction of the goals that wait on the variables of Term, or true.
frozen(Term, Goal) :-
    '$residual_goals'(Term, Goals),
    ( Goals == [] -> Goal = true ; comma_list(Conjunction, Goals), Goal = Conjunction ).

%! when(+Condition, :Goal) is nondet.
%  Calls Goal as soon as Condition holds. That is nonvar(X), ground(X), ?=(X, Y), or two
%  conditions joined by a comma or a semicolon.
when(Condition, Goal) :-
    '$check_condition'(Condition),
    '$when'(Condition, Goal).

'$check_condition'(Condition) :-
    (   var(Condition)
    ->  instantiation_error(Condition)
    ;   ( Condition = (A, B) ; Condition = (A ; B) )
    ->  '$check_condition'(A),
        '$check_condition'(B)
    ;   memberchk(Condition, [nonvar(_), ground(_), ?=(_, _)])
    ->  true
    ;   domain_error(when_condition, Condition)
    ).

% The first of its variables to be bound uses a suspension up, and makes another if need be.
'$when'(Condition, Goal) :-
    (   '$waits_for'(Condition, Vars)
    ->  Vars = [First|_],
        '$suspend'(Vars, suspension(_Used, First, Condition, Goal))
    ;   call(Goal)
    ).

% The condition does not hold, and will not until one of these variables is bound.
'$waits_for'(nonvar(Term), [Term]) :- var(Term).
'$waits_for'(ground(Term), [Var]) :- term_variables(Term, [Var|_]).
'$waits_for'(?=(A, B), Vars) :- unifiable(A, B, Bindings), Bindings \== [], term_variables(Bindings, Vars).
'$waits_for'((A, B), Vars) :- ( '$waits_for'(A, Vars) -> true ; '$waits_for'(B, Vars) ).
'$waits_for'((A ; B), Vars) :- '$waits_for'(A, As), '$waits_for'(B, Bs), term_variables(As-Bs, Vars).

'$suspend'([], _).
'$suspend'([Var|Vars], Suspension) :-
    ( get_attr(Var, when, Earlier) -> true ; Earlier = [] ),
    put_attr(Var, when, [Suspension|Earlier]),
    '$suspend'(Vars, Suspension).

'$resume_each'([]).
'$resume_each'([suspension(Used, _, Condition, Goal)|Earlier]) :-
    '$resume_each'(Earlier),
    ( var(Used) -> Used = true, '$when'(Condition, Goal) ; true ).

%! copy_term(+Term, -Copy, -Goals) is det.
%  Copy is Term with new, plain variables, and Goals would give them the same constraints.
copy_term(Term, Copy, Goals) :-
    findall(Plain, '$plain_copy'(Term, Plain), [Copy-Goals]).

'$plain_copy'(Term, Plain) :-
    '$residual_goals'(Term, Goals),
    copy_term_nat(Term-Goals, Plain).

'$residual_goals'(Term, Goals) :-
    '$attributes'(Term, Attributes, Solvers),
    '$describe_attributes'(Attributes, Goals, Solvers).

'$describe_attributes'([], Goals, Goals).
'$describe_attributes'([attribute(Name, Var, Value)|Attributes], Goals, Tail) :-
    '$attribute_goals'(Name, Var, Value, Goals, Rest),
    '$describe_attributes'(Attributes, Rest, Tail).

'$attribute_goals'(freeze, Var, Frozen, Goals, Tail) :- !,
    '$frozen_goals'(Frozen, Var, Goals, Tail).
'$attribute_goals'(when, Var, Suspensions, Goals, Tail) :- !,
    '$suspended_goals'(Suspensions, Var, Goals, Tail).
'$attribute_goals'(Module, Var, _, Goals, Tail) :-
    '$attribute_hook'(Module, attribute_goals/3, Hook),
    current_predicate(Hook/3),
    call(Hook, Var, Goals, Tail),
    !.
'$attribute_goals'(Module, Var, Value, [put_attr(Var, Module, Value)|Tail], Tail).

'$frozen_goals'(goal(Goal), Var, [freeze(Var, Goal)|Tail], Tail).
'$frozen_goals'(both(Earlier, Later), Var, Goals, Tail) :-
    '$frozen_goals'(Earlier, Var, Goals, Rest),
    '$frozen_goals'(Later, Var, Rest, Tail).

% A suspension is shown for the first of its variables.
'$suspended_goals'([], _, Goals, Goals).
'$suspended_goals'([suspension(Used, First, Condition, Goal)|Earlier], Var, Goals, Tail) :-
    ( var(Used), First == Var -> Rest = [when(Condition, Goal)|Tail] ; Rest = Tail ),
    '$suspended_goals'(Earlier, Var, Goals, Rest).

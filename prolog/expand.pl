% What is done to a term as its file is loaded.

:- dynamic '$arithmetic_function'/2.

%!  expand_term(+Term, -Expanded) is det.
%   Applies the program's term_expansion/2, translates --> and => rules, and expands the goals.
expand_term(Term, Expanded) :-
    '$expand_term'(Term, Expanded).

'$expand_term'(Term, Expanded) :-
    (   nonvar(Term),
        current_predicate(term_expansion/2),
        term_expansion(Term, Terms)
    ->  true
    ;   Terms = Term
    ),
    (   is_list(Terms)
    ->  '$expand_clauses'(Terms, Expanded)
    ;   '$expand_clauses'([Terms], [Expanded])
    ).

'$expand_clauses'([], []).
'$expand_clauses'([Term|Terms], [Expanded|Clauses]) :-
    '$expand_rule'(Term, Clause),
    (   nonvar(Clause),
        ( current_predicate(goal_expansion/2) ; '$arithmetic_function'(_, _) ),
        ( Clause = (Head :- Body), Expanded = (Head :- Goal) ; Clause = (:- Body), Expanded = (:- Goal) )
    ->  expand_goal(Body, Goal)
    ;   Expanded = Clause
    ),
    '$expand_clauses'(Terms, Clauses).

'$expand_rule'(Term, Clause) :-
    (   nonvar(Term),
        Term = (_ --> _)
    ->  dcg_translate_rule(Term, Clause)
    ;   nonvar(Term),
        Term = (Left => Body),
        current_op(1200, xfx, =>)
    ->  '$matching_rule'(Left, Body, Clause)
    ;   Clause = Term
    ).

% Head, Guard => Body matches without binding the call, and commits. A program that gives =>
% another priority means something else by it.
'$matching_rule'(Left, Body, (General :- Goals)) :-
    must_be(callable, Left),
    ( Left = (Head, Guard) -> Rest = (Guard, !, Body) ; Head = Left, Rest = (!, Body) ),
    '$match_arguments'(Head, General, [], _, Goals, Rest).

'$match_arguments'(Pattern, General, Seen0, Seen, Goals, Rest) :-
    Pattern =.. [Name|Patterns],
    '$match_each'(Patterns, Arguments, Seen0, Seen, Goals, Rest),
    General =.. [Name|Arguments].

'$match_each'([], [], Seen, Seen, Rest, Rest).
'$match_each'([Pattern|Patterns], [Argument|Arguments], Seen0, Seen, Goals, Rest) :-
    (   var(Pattern), free_of_var(Pattern, Seen0)
    ->  Argument = Pattern, Seen1 = [Pattern|Seen0], Goals = More
    ;   compound(Pattern)
    ->  Goals = (nonvar(Argument), Argument = General, Inner),
        '$match_arguments'(Pattern, General, Seen0, Seen1, Inner, More)
    ;   Goals = (Argument == Pattern, More), Seen1 = Seen0
    ),
    '$match_each'(Patterns, Arguments, Seen1, Seen, More, Rest).

%!  expand_goal(+Goal, -Expanded) is det.
%   Applies the program's goal_expansion/2 and arithmetic functions to each goal in Goal.
expand_goal(Goal, Expanded) :- '$expand_goal'([], Goal, Expanded).

% A goal is not expanded again inside its own expansion.
'$expand_goal'(Outer, Goal, Expanded) :-
    (   \+ callable(Goal)
    ->  Expanded = Goal
    ;   current_predicate(goal_expansion/2),
        \+ ( member(Earlier, Outer), Earlier =@= Goal ),
        goal_expansion(Goal, Rewritten)
    ->  '$expand_goal'([Goal|Outer], Rewritten, Expanded)
    ;   Goal =.. [Name, Left, Right],
        memberchk(Name, [is, <, >, =<, >=, =:=, =\=])
    ->  foldl('$expand_functions', [Left, Right], Values, Expanded, Plain),
        Plain =.. [Name|Values]
    ;   '$meta_head'(Goal, Head)
    ->  Goal =.. [Name|Arguments],
        Head =.. [_|Kinds],
        maplist('$expand_argument'(Outer), Kinds, Arguments, Inner),
        Expanded =.. [Name|Inner]
    ;   Expanded = Goal
    ).

'$expand_argument'(Outer, Kind, Argument, Expanded) :-
    ( Kind == 0 -> '$expand_goal'(Outer, Argument, Expanded) ; Expanded = Argument ).

%!  arithmetic_function(+Indicator) is det.
%   Lets the expressions in later clauses use Name/Arity, which calls Name with the value last.
arithmetic_function(Qualified) :-
    strip_module(Qualified, _, Indicator),
    ( Indicator = Name/Arity -> functor(Function, Name, Arity) ; type_error(predicate_indicator, Indicator) ),
    (   catch(_ is Function, error(Error, _), Error \= type_error(evaluable, _))
    ->  true
    ;   assertz('$arithmetic_function'(Name, Arity))
    ).

% Goals calls the program's functions in an expression, and then goes on with Rest.
'$expand_functions'(Expression, Value, Goals, Rest) :-
    (   callable(Expression)
    ->  Expression =.. [Name|Operands],
        foldl('$expand_functions', Operands, Plain, Goals, Next),
        length(Operands, Arity),
        (   '$arithmetic_function'(Name, Arity)
        ->  foldl('$evaluate_first', Plain, Numbers, Next, (Call, Rest)),
            append(Numbers, [Value], Arguments),
            Call =.. [Name|Arguments]
        ;   Value =.. [Name|Plain],
            Next = Rest
        )
    ;   Value = Expression,
        Goals = Rest
    ).

'$evaluate_first'(Expression, Number, (Number is Expression, Rest), Rest).

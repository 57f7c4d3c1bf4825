% Module files.
%
% The engine has one set of predicates. So a predicate that a module m defines and does not
% export is renamed 'm:name', in its clauses and in every goal that means it.

:- dynamic '$private'/4, '$meta_predicate'/1.

%!  module(+Name, +Exports) is det.
%   Starts a module file. Exports holds Name/Arity, Name//Arity and op(Priority, Type, Name).
module(Name, Exports) :-
    must_be(atom, Name),
    must_be(list, Exports),
    retractall('$private'(Name, _, _, _)),
    forall(member(op(Priority, Type, Operator), Exports), op(Priority, Type, Operator)).

%!  meta_predicate(+Heads) is det.
%   Says which arguments are goals, so that they name the predicates of the caller's module.
meta_predicate(Heads) :-
    forall('$element'(Heads, Head), asserta('$meta_predicate'(Head))).

%!  strip_module(+Term, -Module, -Plain) is det.
%   Plain is Term without its Module: prefixes. With none, Module is user.
strip_module(Term, Module, Plain) :- '$strip_module'(Term, user, Module, Plain).

'$strip_module'(Term, Outer, Module, Plain) :-
    (   nonvar(Term), Term = Inner:Rest, atom(Inner)
    ->  '$strip_module'(Rest, Inner, Module, Plain)
    ;   Module = Outer, Plain = Term
    ).

'$element'(Term, Element) :-
    (   var(Term)
    ->  fail
    ;   ( Term = [First|Rest] ; Term = (First, Rest) )
    ->  ( '$element'(First, Element) ; '$element'(Rest, Element) )
    ;   Term \== [],
        Element = Term
    ).

% Makes private what a term of the module's file defines, unless it is exported.
'$hide'(Module, Term) :-
    forall(
        (   '$defines'(Term, Name, Arity),
            atom(Name),
            \+ '$private'(Module, Name, Arity, _),
            \+ '$is_public'(Name/Arity),
            \+ memberchk(Name/Arity, [(:)/2, term_expansion/2, goal_expansion/2, portray/1])
        ),
        (   atomic_list_concat([Module, Name], :, Hidden),
            assertz('$private'(Module, Name, Arity, Hidden))
        )).

'$defines'(Term, Name, Arity) :-
    callable(Term),
    (   Term = (:- Declaration)
    ->  ( Declaration = dynamic(Indicators) ; Declaration = thread_local(Indicators) ),
        '$element'(Indicators, Indicator),
        '$indicates'(Indicator, Name, Arity)
    ;   '$expand_rule'(Term, Clause), Clause \== Term
    ->  '$defines'(Clause, Name, Arity)
    ;   ( Term = (Head :- _) -> callable(Head) ; Head = Term ),
        functor(Head, Name, Arity)
    ).

'$indicates'(Name/Arity, Name, Arity).
'$indicates'(Name//Visible, Name, Arity) :-
    integer(Visible),
    Arity is Visible + 2.

% '$in_module'(+Module, +Kind, +Term, -Renamed): Kind says what Term is, as in meta_predicate/1.
'$in_module'(Module, Kind, Term, Renamed) :-
    (   var(Term)
    ->  ( Kind == 0 -> '$defer'(Module, Term, Renamed) ; Renamed = Term )
    ;   Term = Other:Inner,
        atom(Other)
    ->  Renamed = Other:InnerRenamed,
        '$in_module'(Other, Kind, Inner, InnerRenamed)
    ;   callable(Term),
        '$rename'(Kind, Module, Term, Found)
    ->  Renamed = Found
    ;   Renamed = Term
    ).

% A goal that is not known yet is renamed when it is called.
'$defer'(Module, Goal, Deferred) :-
    (   Module == user
    ->  Deferred = Goal
    ;   Deferred = '$module_call'(Module, Goal)
    ).

% The machine calls these for a Module:Goal, with any arguments that call/N adds.
'$qualified_call'(G) :- '$qualified_apply'(G, []).
'$qualified_call'(G, A) :- '$qualified_apply'(G, [A]).
'$qualified_call'(G, A, B) :- '$qualified_apply'(G, [A, B]).
'$qualified_call'(G, A, B, C) :- '$qualified_apply'(G, [A, B, C]).
'$qualified_call'(G, A, B, C, D) :- '$qualified_apply'(G, [A, B, C, D]).
'$qualified_call'(G, A, B, C, D, E) :- '$qualified_apply'(G, [A, B, C, D, E]).
'$qualified_call'(G, A, B, C, D, E, F) :- '$qualified_apply'(G, [A, B, C, D, E, F]).
'$qualified_call'(G, A, B, C, D, E, F, H) :- '$qualified_apply'(G, [A, B, C, D, E, F, H]).

'$qualified_apply'(Qualified, Extra) :-
    strip_module(Qualified, Module, Closure),
    must_be(callable, Closure),
    ( Closure = Unknown:_ -> must_be(atom, Unknown) ; true ),
    Closure =.. Parts,
    append(Parts, Extra, All),
    Goal =.. All,
    ( '$is_library'(Module) -> '$call_untraced'(Goal) ; '$module_call'(Module, Goal) ).

'$module_call'(Module, Goal) :-
    (   ( var(Goal) ; Goal = _:Inner, var(Inner) )
    ->  Renamed = Goal
    ;   '$meta_head'(Goal, Head)
    ->  '$rename_arguments'(Module, Head, Goal, Renamed)
    ;   '$in_module'(Module, 0, Goal, Renamed)
    ),
    call(Renamed).

'$rename'(clause, Module, Clause, Renamed) :-
    (   Clause = (:- Goal)
    ->  Renamed = (:- RenamedGoal),
        '$in_module'(Module, 0, Goal, RenamedGoal)
    ;   Clause = (Head :- Body)
    ->  Renamed = (RenamedHead :- RenamedBody),
        '$in_module'(Module, 0, Body, Goals),
        '$receive_goals'(Module, Head, Receiving, Goals, RenamedBody),
        '$in_module'(Module, head, Receiving, RenamedHead)
    ;   '$rename'(head, Module, Clause, Renamed)
    ).
'$rename'(head, Module, Head, Renamed) :-
    '$rename_name'(Module, 0, Head, Renamed).
'$rename'(indicators, Module, Term, Renamed) :-
    (   '$indicates'(Term, Name, Arity)
    ->  ground(Term),
        '$private'(Module, Name, Arity, Hidden),
        Renamed = Hidden/Arity
    ;   ( Term = [_|_] ; Term = (_, _) )
    ->  Term =.. [Joint|Parts],
        maplist('$in_module'(Module, indicators), Parts, RenamedParts),
        Renamed =.. [Joint|RenamedParts]
    ;   '$rename_name'(Module, 0, Term, Renamed)
    ).
'$rename'(^, Module, Goal, Renamed) :-
    '$rename'(0, Module, Goal, Renamed).
'$rename'(//, Module, Body, Renamed) :-
    (   '$control_head'(Body, _)
    ->  Body =.. [Control|Parts],
        maplist('$in_module'(Module, //), Parts, RenamedParts),
        Renamed =.. [Control|RenamedParts]
    ;   Body = {Goal}
    ->  Renamed = {RenamedGoal},
        '$in_module'(Module, 0, Goal, RenamedGoal)
    ;   '$rename_name'(Module, 2, Body, Renamed)
    ).
'$rename'(Extra, Module, Goal, Renamed) :-
    integer(Extra),
    (   Goal = (Parameters>>Body)
    ->  Renamed = (Parameters>>RenamedBody),
        '$in_module'(Module, 0, Body, RenamedBody)
    ;   Extra == 0,
        '$meta_head'(Goal, Head)
    ->  (   Module \== user,
            '$lacks_closure'(Head, Goal)
        ->  '$defer'(Module, Goal, Renamed)
        ;   '$rename_arguments'(Module, Head, Goal, Renamed)
        )
    ;   '$rename_name'(Module, Extra, Goal, Renamed)
    ).

% A goal that reaches a module's meta-predicate with no qualifier was made at run time by the user.
'$receive_goals'(Module, Head, Receiving, Goals, Body) :-
    (   Module \== user,
        compound(Head),
        functor(Head, Name, Arity),
        functor(Declared, Name, Arity),
        '$meta_predicate'(Declared)
    ->  Declared =.. [_|Kinds],
        Head =.. [_|Formals],
        foldl('$receive_goal', Kinds, Formals, Arguments, Goals, Body),
        Receiving =.. [Name|Arguments]
    ;   Receiving = Head,
        Body = Goals
    ).

'$receive_goal'(Kind, Formal, Argument, Goals, Body) :-
    (   '$is_goal_kind'(Kind)
    ->  Body = ('$qualified'(Argument, Formal), Goals)
    ;   Argument = Formal,
        Body = Goals
    ).

'$qualified'(Goal, Qualified) :-
    ( nonvar(Goal), Goal = _:_ -> Qualified = Goal ; Qualified = user:Goal ).

'$rename_name'(Module, Extra, Goal, Renamed) :-
    Goal =.. [Name|Arguments],
    length(Arguments, Given),
    Arity is Given + Extra,
    '$private'(Module, Name, Arity, Hidden),
    Renamed =.. [Hidden|Arguments].

'$lacks_closure'(Head, Goal) :-
    arg(Index, Head, Kind),
    Kind \== 0,
    '$is_goal_kind'(Kind),
    arg(Index, Goal, Argument),
    var(Argument),
    !.

'$is_goal_kind'(Kind) :-
    (   integer(Kind)
    ->  true
    ;   memberchk(Kind, [^, //, :, clause, head, indicators])
    ).

'$rename_arguments'(Module, Head, Goal, Renamed) :-
    Head =.. [_|Kinds],
    Goal =.. [Name|Arguments],
    (   '$meta_predicate'(Head)
    ->  maplist('$qualify'(Module), Kinds, Arguments, RenamedArguments)
    ;   maplist('$rename_argument'(Module), Kinds, Arguments, RenamedArguments)
    ),
    Plain =.. [Name|RenamedArguments],
    (   '$rename_name'(Module, 0, Plain, Hidden)
    ->  Renamed = Hidden
    ;   Renamed = Plain
    ).

'$rename_argument'(Module, Kind, Argument, Renamed) :-
    (   '$is_goal_kind'(Kind)
    ->  '$in_module'(Module, Kind, Argument, Renamed)
    ;   Renamed = Argument
    ).

% The qualifier keeps the module that is called from taking the goal for one of its own.
'$qualify'(Module, Kind, Argument, Qualified) :-
    (   '$is_goal_kind'(Kind),
        \+ subsumes_term(_:_, Argument)
    ->  '$in_module'(Module, Kind, Module:Argument, Qualified)
    ;   '$rename_argument'(Module, Kind, Argument, Qualified)
    ).

% The kinds of a goal's arguments, if any of them names predicates.
'$meta_head'(Goal, Head) :-
    compound(Goal),
    functor(Goal, Name, Arity),
    functor(Head, Name, Arity),
    (   '$meta_predicate'(Head)
    ->  true
    ;   '$control_head'(Goal, Head)
    ->  true
    ;   '$database_head'(Head)
    ->  true
    ;   Name == call
    ->  Extra is Arity - 1,
        Head =.. [call, Extra|Others],
        maplist(=(?), Others)
    ;   '$library_meta'(Goal, Head)
    ).

'$control_head'((_, _), (0, 0)).
'$control_head'((_ ; _), (0 ; 0)).
'$control_head'((_ | _), (0 | 0)).
'$control_head'((_ -> _), (0 -> 0)).
'$control_head'((_ *-> _), (0 *-> 0)).
'$control_head'(\+ _, \+ 0).

'$database_head'(assert(clause)).
'$database_head'(asserta(clause)).
'$database_head'(assertz(clause)).
'$database_head'(assert(clause, ?)).
'$database_head'(asserta(clause, ?)).
'$database_head'(assertz(clause, ?)).
'$database_head'(clause(head, ?, ?)).
'$database_head'(nth_clause(head, ?, ?)).
'$database_head'(retract(clause)).
'$database_head'(retractall(head)).
'$database_head'(clause(head, ?)).
'$database_head'(predicate_property(head, ?)).
'$database_head'(abolish(indicators)).
'$database_head'(current_predicate(indicators)).
'$database_head'(dynamic(indicators)).
'$database_head'(thread_local(indicators)).
'$database_head'(discontiguous(indicators)).
'$database_head'(listing(indicators)).
'$database_head'(table(indicators)).

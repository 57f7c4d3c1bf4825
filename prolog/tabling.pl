% Declaring tabled predicates, the modes of their answers, and their negation.

:- meta_predicate tnot(0).

%! table(+Predicates) is det.
%  They remember their answers, and give each once. Their recursion ends, even on the left, if
%  there are only so many calls and answers. A head such as path(_, _, min) keeps one answer for
%  each binding of its _ arguments, by min, max, sum, first, last, lattice(Name/3) or po(Name/2).
table(Predicates) :-
    must_be(nonvar, Predicates),
    forall('$element'(Predicates, Predicate), '$table_one'(Predicate)).

'$table_one'(_:Predicates) :- !, table(Predicates).
'$table_one'(Predicates as Options) :- !,
    forall('$element'(Options, Option), must_be(oneof([variant, subsumptive, incremental, private, shared]), Option)),
    table(Predicates).
'$table_one'(Head) :-
    compound(Head), Head \= _/_, Head \= _//_, !,
    Head =.. [Name|Given],
    maplist('$table_mode', Given, Modes),
    Moded =.. [Name|Modes],
    functor(Head, Name, Arity),
    '$table'(Name/Arity, Moded).
'$table_one'(Indicator) :- '$table'(Indicator).

'$table_mode'(Given, index) :- ( var(Given) ; Given == index ; Given == (+) ), !.
'$table_mode'(-, first) :- !.
'$table_mode'(Mode, Mode) :- memberchk(Mode, [min, max, sum, first, last]), !.
'$table_mode'(Given, Mode) :-
    Given =.. [Kind, Predicate],
    memberchk(Kind, [lattice, po]), !,
    ( strip_module(Predicate, _, Name/_) -> true ; functor(Predicate, Name, _) ),
    Mode =.. [Kind, Name].
'$table_mode'(Given, _) :- domain_error(tabled_mode, Given).

% Fails unless the new values change the old.
'$join_answers'(Modes, Old, New, Joined) :-
    '$join_each'(Modes, Old, New, Joined), !,
    Joined \=@= Old.

'$join_each'([], [], [], []).
'$join_each'([Mode|Modes], [Old|Olds], [New|News], [Value|Values]) :-
    '$join'(Mode, Old, New, Value),
    '$join_each'(Modes, Olds, News, Values).

'$join'(first, Old, _, Old).
'$join'(last, _, New, New).
'$join'(min, Old, New, Min) :- ( New @< Old -> Min = New ; Min = Old ).
'$join'(max, Old, New, Max) :- ( New @> Old -> Max = New ; Max = Old ).
'$join'(sum, Old, New, Sum) :- Sum is Old + New.
'$join'(lattice(Name), Old, New, Joined) :- call(Name, Old, New, Joined).
'$join'(po(Name), Old, New, Kept) :- ( call(Name, Old, New) -> Kept = Old ; Kept = New ).

%! tnot(:Goal) is semidet.
%  The tabled Goal has no answer. It is an error if that depends on the negation itself.
tnot(Goal) :-
    '$suspended_calls'(Before),
    \+ call(Goal),
    '$suspended_calls'(After),
    ( After =:= Before -> true ; permission_error(negate, incomplete_table, Goal) ).

% Checking arguments.

%! type_error(+Type, +Culprit) is det.
%  Raises a type error.
type_error(Type, Culprit) :- throw(error(type_error(Type, Culprit), _)).

%! domain_error(+Domain, +Culprit) is det.
%  Raises a domain error.
domain_error(Domain, Culprit) :- throw(error(domain_error(Domain, Culprit), _)).

%! existence_error(+Kind, +Culprit) is det.
%  Raises an existence error.
existence_error(Kind, Culprit) :- throw(error(existence_error(Kind, Culprit), _)).

%! permission_error(+Action, +Kind, +Culprit) is det.
%  Raises a permission error.
permission_error(Action, Kind, Culprit) :-
    throw(error(permission_error(Action, Kind, Culprit), _)).

%! instantiation_error(+Culprit) is det.
%  Raises an instantiation error.
instantiation_error(_) :- throw(error(instantiation_error, _)).

%! must_be(+Type, @Term) is det.
%  Raises the fitting error unless is_of_type(Type, Term).
must_be(Type, Term) :-
    (   is_of_type(Type, Term)
    ->  true
    ;   '$not_of_type'(Type, Term)
    ).

'$not_of_type'(var, Term) :- !, throw(error(uninstantiation_error(Term), _)).
'$not_of_type'(Type, Term) :- ( var(Term) ; Type == ground ), !, instantiation_error(Term).
'$not_of_type'(list, Term) :- is_of_type(list_or_partial_list, Term), !, instantiation_error(Term).
'$not_of_type'(list_or_partial_list, Term) :- !, type_error(list, Term).
'$not_of_type'(list(Type), Term) :- !,
    must_be(list, Term),
    member(Element, Term),
    must_be(Type, Element),
    fail.
'$not_of_type'(oneof(Terms), Term) :- !, domain_error(oneof(Terms), Term).
'$not_of_type'(between(Low, High), Term) :- number(Term), !, domain_error(between(Low, High), Term).
'$not_of_type'(Type, Term) :-
    memberchk(Type, [nonneg, positive_integer, between(_, _)]),
    \+ integer(Term), !,
    type_error(integer, Term).
'$not_of_type'(boolean, Term) :- !, type_error(bool, Term).
'$not_of_type'(Type, Term) :- type_error(Type, Term).

%! is_of_type(+Type, @Term) is semidet.
%  Type is a type test's name, any, boolean, nonneg, positive_integer, char, pair, list, list(Type),
%  list_or_partial_list, oneof(List) or between(Low, High).
is_of_type(Type, _) :- var(Type), !, instantiation_error(Type).
is_of_type(any, _) :- !.
is_of_type(var, X) :- !, var(X).
is_of_type(nonvar, X) :- !, nonvar(X).
is_of_type(atom, X) :- !, atom(X).
is_of_type(atomic, X) :- !, atomic(X).
is_of_type(callable, X) :- !, callable(X).
is_of_type(compound, X) :- !, compound(X).
is_of_type(number, X) :- !, number(X).
is_of_type(integer, X) :- !, integer(X).
is_of_type(float, X) :- !, float(X).
is_of_type(string, X) :- !, string(X).
is_of_type(ground, X) :- !, ground(X).
is_of_type(boolean, X) :- !, ( X == true -> true ; X == false ).
is_of_type(bool, X) :- !, is_of_type(boolean, X).
is_of_type(nonneg, X) :- !, integer(X), X >= 0.
is_of_type(positive_integer, X) :- !, integer(X), X > 0.
is_of_type(char, X) :- !, atom(X), atom_length(X, 1).
is_of_type(pair, X) :- !, nonvar(X), X = _-_.
is_of_type(list, X) :- !, is_list(X).
is_of_type(list(Type), X) :- !, is_list(X), \+ ( member(Y, X), \+ is_of_type(Type, Y) ).
is_of_type(list_or_partial_list, X) :- !, '$skip_list'(_, X, End), ( var(End) -> true ; End == [] ).
is_of_type(oneof(Terms), X) :- !, nonvar(X), \+ \+ memberchk(X, Terms).
is_of_type(between(Low, High), X) :- !,
    ( integer(Low), integer(High) -> integer(X) ; number(X) ),
    X >= Low,
    X =< High.
is_of_type(Type, _) :- existence_error(type, Type).

% What a call of an undefined predicate does while the flag unknown is warning.
'$warn_of_unknown'(Indicator) :-
    print_message(warning, error(existence_error(procedure, Indicator), _)),
    fail.

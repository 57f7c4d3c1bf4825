% Asking about predicates, and the recorded database.

:- dynamic '$record'/3, '$flag'/2.

%! abolish(+Name, +Arity) is det.
%  The same as abolish(Name/Arity).
abolish(Name, Arity) :- abolish(Name/Arity).

%! current_predicate(?Name, ?Head) is nondet.
%  The user has defined or declared a predicate with this name and head.
current_predicate(Name, Qualified) :-
    ( nonvar(Qualified), Qualified = _:Head -> true ; Head = Qualified ),
    ( nonvar(Head) -> functor(Head, Name, Arity) ; true ),
    current_predicate(Name/Arity),
    functor(Head, Name, Arity).

%! predicate_property(?Head, ?Property) is nondet.
%  Property is defined, dynamic, static, tabled, built_in, number_of_clauses(N), file(File) or
%  line_count(Line). An unbound Head ranges over the user's predicates.
predicate_property(Head, Property) :-
    ( ( var(Head) ; Head = _:Plain, var(Plain) ) -> current_predicate(_, Head) ; true ),
    '$properties'(Head, Properties),
    ( var(Property) -> member(Property, Properties) ; memberchk(Property, Properties) ).

%! flag(+Key, -Old, +New) is det.
%  Sets a counter, which starts at 0, to an atom or to the value of an expression.
flag(Term, Old, New) :-
    '$record_key'(Term, Key),
    ( '$flag'(Key, Value) -> Old = Value ; Old = 0 ),
    ( atom(New) -> Next = New ; Next is New ),
    retractall('$flag'(Key, _)),
    assertz('$flag'(Key, Next)).

%! gensym(+Prefix, -Atom) is det.
%  Atom is Prefix followed by the next number for that prefix.
gensym(Prefix, Atom) :-
    atom_concat('$gensym ', Prefix, Key),
    flag(Key, Last, Last + 1),
    Number is Last + 1,
    atom_concat(Prefix, Number, Atom).

%! reset_gensym(+Prefix) is det.
%  Makes gensym/2 start again from 1 for that prefix.
reset_gensym(Prefix) :- atom_concat('$gensym ', Prefix, Key), flag(Key, _, 0).

%! recorda(+Key, +Term, -Reference) is det.
%  Records Term before the others under Key, of which only the name and arity count.
recorda(Key, Term, Reference) :-
    '$new_record'(Key, Term, Reference, Record),
    asserta(Record).

%! recordz(+Key, +Term, -Reference) is det.
%  Records Term after the others under Key.
recordz(Key, Term, Reference) :-
    '$new_record'(Key, Term, Reference, Record),
    assertz(Record).

%! recorda(+Key, +Term) is det.
%  The same as recorda(Key, Term, _).
recorda(Key, Term) :- recorda(Key, Term, _).

%! recordz(+Key, +Term) is det.
%  The same as recordz(Key, Term, _).
recordz(Key, Term) :- recordz(Key, Term, _).

%! recorded(?Key, ?Term, ?Reference) is nondet.
%  Term is recorded under Key.
recorded(Given, Term, '$record'(Number)) :-
    ( var(Given) -> Key = Given ; '$record_key'(Given, Key) ),
    '$record'(Number, Key, Term).

%! recorded(?Key, ?Term) is nondet.
%  The same as recorded(Key, Term, _).
recorded(Key, Term) :- recorded(Key, Term, _).

%! instance(+Reference, -Term) is semidet.
%  Term is the record with this reference, or the clause, as Head :- Body.
instance(Reference, Term) :-
    must_be(ground, Reference),
    (   Reference = '$record'(Number)
    ->  '$record'(Number, _, Term)
    ;   clause(Head, Body, Reference),
        Term = (Head :- Body)
    ).

%! erase(+Reference) is semidet.
%  Removes a record or a clause. It fails if the clause has been removed already.
erase(Reference) :-
    must_be(ground, Reference),
    (   Reference = '$record'(Number)
    ->  ( retract('$record'(Number, _, _)) -> true ; existence_error(db_reference, Reference) )
    ;   '$erase_clause'(Reference)
    ).

%! nth_clause(?Head, ?N, ?Reference) is nondet.
%  Reference is that of the Nth clause of Head's predicate. Head or Reference must be bound.
nth_clause(Head, N, Reference) :-
    (   var(Reference)
    ->  '$references'(Head, References),
        nth1(N, References, Reference)
    ;   clause(Own, _, Reference),
        same_functor(Own, Head),
        '$references'(Own, References),
        once(nth1(N, References, Reference))
    ).

'$new_record'(Given, Term, Reference, '$record'(Number, Key, Term)) :-
    must_be(var, Reference),
    '$record_key'(Given, Key),
    '$next_reference'(Number),
    Reference = '$record'(Number).

'$record_key'(Term, Key) :-
    functor(Term, Name, Arity),
    functor(Key, Name, Arity).

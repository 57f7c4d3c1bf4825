% Terms. The first predicates are compiled inline: their clauses serve calls made at run time.

%! =(?A, ?B) is semidet.
%  A and B unify.
=(A, B) :- A = B.

%! ==(@A, @B) is semidet.
%  A and B are identical.
==(A, B) :- A == B.

%! \==(@A, @B) is semidet.
%  A and B are not identical.
\==(A, B) :- A \== B.

%! is(-Value, +Expression) is semidet.
%  Expression evaluates to Value.
is(A, B) :- '$sink'(-1), A is B.

%! =:=(+A, +B) is semidet.
%  The expressions have equal values.
=:=(A, B) :- '$sink'(-1), A =:= B.

%! =\=(+A, +B) is semidet.
%  The expressions have different values.
=\=(A, B) :- '$sink'(-1), A =\= B.

%! <(+A, +B) is semidet.
%  The value of A is less than that of B.
<(A, B) :- '$sink'(-1), A < B.

%! =<(+A, +B) is semidet.
%  The value of A is at most that of B.
=<(A, B) :- '$sink'(-1), A =< B.

%! >(+A, +B) is semidet.
%  The value of A is greater than that of B.
>(A, B) :- '$sink'(-1), A > B.

%! >=(+A, +B) is semidet.
%  The value of A is at least that of B.
>=(A, B) :- '$sink'(-1), A >= B.

%! var(@Term) is semidet.
%  Term is an unbound variable.
var(Term) :- var(Term).

%! nonvar(@Term) is semidet.
%  Term is not an unbound variable.
nonvar(Term) :- nonvar(Term).

%! atom(@Term) is semidet.
%  Term is an atom.
atom(Term) :- atom(Term).

%! number(@Term) is semidet.
%  Term is an integer or a float.
number(Term) :- number(Term).

%! integer(@Term) is semidet.
%  Term is an integer.
integer(Term) :- integer(Term).

%! float(@Term) is semidet.
%  Term is a float.
float(Term) :- float(Term).

%! atomic(@Term) is semidet.
%  Term is an atom, a number or a string.
atomic(Term) :- atomic(Term).

%! compound(@Term) is semidet.
%  Term has arguments.
compound(Term) :- compound(Term).

%! callable(@Term) is semidet.
%  Term is an atom or a compound.
callable(Term) :- callable(Term).

%! arg(?N, +Term, ?Argument) is nondet.
%  Argument is the Nth argument of Term.
arg(N, Term, Argument) :-
    '$sink'(-1),
    (   integer(N) -> arg(N, Term, Argument)
    ;   var(N) -> '$each_arg'(N, Term, Argument)
    ;   type_error(integer, N)
    ).

%! \=@=(@A, @B) is semidet.
%  A and B are not variants.
\=@=(A, B) :- \+ A =@= B.

%! variant(@A, @B) is semidet.
%  The same as A =@= B.
variant(A, B) :- A =@= B.

%! ?=(@A, @B) is semidet.
%  A and B are identical, or cannot unify.
?=(A, B) :- \+ unifiable(A, B, [_|_]).

%! subsumes_term(@General, @Specific) is semidet.
%  Binding only variables of General can make it identical to Specific.
subsumes_term(General, Specific) :-
    \+ \+ ( term_variables(Specific, Before),
            General = Specific,
            term_variables(Before, After),
            Before == After
          ).

%! duplicate_term(+Term, -Copy) is det.
%  Copy is Term with new variables, and shares nothing with it.
duplicate_term(Term, Copy) :- copy_term(Term, Copy).

%! term_variables(+Term, -Variables, ?Tail) is det.
%  The variables of Term, as a difference list.
term_variables(Term, Variables, Tail) :-
    term_variables(Term, Closed),
    append(Closed, Tail, Variables).

%! numbervars(+Term) is det.
%  Binds the variables of Term to '$VAR'(0) and on.
numbervars(Term) :- numbervars(Term, 0, _).

%! compound_name_arity(?Term, ?Name, ?Arity) is det.
%  Like functor/3, for compound terms only.
compound_name_arity(Term, Name, Arity) :-
    functor(Term, Name, Arity),
    must_be(compound, Term).

%! compound_name_arguments(?Term, ?Name, ?Arguments) is det.
%  Like =../2, for compound terms only.
compound_name_arguments(Term, Name, Arguments) :-
    Term =.. [Name|Arguments],
    must_be(compound, Term).

%! same_functor(?A, ?B) is semidet.
%  The terms have one name and arity. One of them must be bound.
same_functor(A, B) :-
    (   nonvar(A)
    ->  functor(A, Name, Arity), functor(B, Name, Arity)
    ;   functor(B, Name, Arity), functor(A, Name, Arity)
    ).

%! sub_term(?Part, +Term) is nondet.
%  Part unifies with Term or with a term inside it.
sub_term(Term, Term).
sub_term(Part, Term) :-
    compound(Term),
    arg(_, Term, Argument),
    sub_term(Part, Argument).

%! comma_list(?Conjunction, ?Goals) is semidet.
%  Goals are those of the conjunction, however it is nested.
comma_list(Conjunction, Goals) :-
    (   var(Conjunction),
        Goals = [Goal|Others],
        is_list(Others)
    ->  (   Others == []
        ->  Conjunction = Goal
        ;   Conjunction = (Goal, Rest),
            comma_list(Rest, Others)
        )
    ;   '$conjuncts'(Conjunction, Goals, [])
    ).

'$conjuncts'(Goal, Goals, Rest) :-
    (   nonvar(Goal),
        Goal = (First, Second)
    ->  '$conjuncts'(First, Goals, Middle),
        '$conjuncts'(Second, Middle, Rest)
    ;   Goals = [Goal|Rest]
    ).

%! sub_var(@Part, @Term) is semidet.
%  Part is identical to Term or to a term inside it.
sub_var(Part, Term) :- sub_term(Other, Term), Other == Part, !.

%! contains_var(@Part, @Term) is semidet.
%  The same as sub_var/2.
contains_var(Part, Term) :- sub_var(Part, Term).

%! free_of_var(@Part, @Term) is semidet.
%  No term in Term is identical to Part.
free_of_var(Part, Term) :- \+ sub_var(Part, Term).

%! contains_term(?Part, +Term) is semidet.
%  Part unifies with a term in Term.
contains_term(Part, Term) :- sub_term(Part, Term), !.

%! free_of_term(@Part, @Term) is semidet.
%  Part unifies with no term in Term.
free_of_term(Part, Term) :- \+ sub_term(Part, Term).

%! occurrences_of_term(@Part, @Term, -Count) is det.
%  Count terms in Term unify with Part.
occurrences_of_term(Part, Term, Count) :- aggregate_all(count, '$part'(Term, Part), Count).

%! occurrences_of_var(@Part, @Term, -Count) is det.
%  Count terms in Term are identical to Part.
occurrences_of_var(Part, Term, Count) :-
    aggregate_all(count, ( '$part'(Term, Other), Other == Part ), Count).

'$part'(Term, Part) :- sub_term(Part, Term).

%! varnumbers(+Term, -Copy) is det.
%  Copy is Term with a new variable for each '$VAR'(N).
varnumbers(Term, Copy) :- '$varnumbers'(_, Term, Copy).

'$varnumbers'(Variables, Term, Copy) :-
    (   \+ compound(Term)
    ->  Copy = Term
    ;   Term = '$VAR'(N), integer(N)
    ->  memberchk(N-Variable, Variables), Copy = Variable
    ;   Term =.. [Name|Arguments],
        maplist('$varnumbers'(Variables), Arguments, Copies),
        Copy =.. [Name|Copies]
    ).

%! divmod(+Dividend, +Divisor, -Quotient, -Remainder) is det.
%  Does div and mod at once.
divmod(Dividend, Divisor, Quotient, Remainder) :-
    Quotient is Dividend div Divisor,
    Remainder is Dividend mod Divisor.

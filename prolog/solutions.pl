% Collecting, counting and limiting solutions.

:- meta_predicate
    findall(?, 0, -), findall(?, 0, -, ?), bagof(?, ^, -), setof(?, ^, -),
    aggregate_all(?, 0, -), aggregate_all(?, ?, 0, -), aggregate(?, ^, -),
    limit(+, 0), offset(+, 0), call_nth(0, ?), order_by(+, 0), aggregate(?, ?, ^, -),
    distinct(0), distinct(?, 0), findnsols(+, ?, 0, -).

%! findall(+Template, :Goal, -List) is det.
%  List has a copy of Template for each solution of Goal.
findall(Template, Goal, List) :- findall(Template, Goal, List, []).

%! findall(+Template, :Goal, -List, ?Tail) is det.
%  Like findall/3, with a difference list.
findall(Template, Goal, List, Tail) :-
    '$sink'(4),
    '$open_bag'(Bag, List, Tail),
    '$sink'(-1),
    (   call(Goal),
        '$add_to_bag'(Bag, Template)
    ;   '$close_bag'(Bag, List, Tail)
    ).

%! bagof(+Template, :Goal, -List) is nondet.
%  Like findall/3, but gives a list for each binding of Goal's free variables, and never an empty
%  one. Var^Goal keeps Var from being free.
bagof(Template, Goal0, List) :-
    '$free_variables'(Template^Goal0, Goal, Witness),
    '$partial_list'(List),
    (   Witness == []
    ->  findall(Template, Goal, Found),
        Found \== [],
        List = Found
    ;   findall(Witness-Template, Goal, Pairs),
        '$group_variants'(Pairs, Groups),
        member(Witness-List, Groups)
    ).

%! setof(+Template, :Goal, -Set) is nondet.
%  Like bagof/3, with each list sorted and without duplicates.
setof(Template, Goal, Set) :-
    '$sink'(-1),
    '$partial_list'(Set),
    bagof(Template, Goal, List),
    sort(List, Set).

'$partial_list'(List) :-
    (   var(List)
    ->  true
    ;   '$sink'(-8),
        must_be(list_or_partial_list, List)
    ).

%! aggregate_all(+Aggregate, :Goal, -Result) is semidet.
%  Aggregate is count, sum(X), max(X), min(X), max(X, Witness), min(X, Witness), bag(X), set(X),
%  or a compound of these. The extremes fail if Goal has no solution.
aggregate_all(Aggregate, _, _) :-
    var(Aggregate), !,
    instantiation_error(Aggregate).
aggregate_all(count, Goal, Count) :- !,
    aggregate_all(sum(1), Goal, Count).
aggregate_all(sum(X), Goal, Sum) :- !,
    Total = total(0),
    (   call(Goal),
        arg(1, Total, Before),
        After is Before + X,
        nb_setarg(1, Total, After),
        fail
    ;   arg(1, Total, Sum)
    ).
aggregate_all(max(X), Goal, Max) :- !, '$best'(Goal, >, X, [], Max, _).
aggregate_all(min(X), Goal, Min) :- !, '$best'(Goal, <, X, [], Min, _).
aggregate_all(max(X, W), Goal, Result) :- !, '$best'(Goal, >, X, W, Y, V), Result = max(Y, V).
aggregate_all(min(X, W), Goal, Result) :- !, '$best'(Goal, <, X, W, Y, V), Result = min(Y, V).
aggregate_all(Aggregate, Goal, Result) :-
    findall(Aggregate, Goal, Instances),
    '$aggregate'(Aggregate, Instances, Result).

% Expressions are compared by value, and anything else in the standard order.
'$best'(Goal, Order, Term, Witness, Best, BestWitness) :-
    State = best(_, _, _),
    (   call(Goal),
        ( number(Term) -> Value = Term ; catch(Value is Term, error(type_error(_, _), _), Value = Term) ),
        arg(3, State, Seen),
        ( var(Seen) -> nb_setarg(3, State, true) ; arg(1, State, Before), compare(Order, Value, Before) ),
        nb_setarg(1, State, Value),
        nb_setarg(2, State, Witness),
        fail
    ;   State = best(Best, BestWitness, Any),
        Any == true
    ).

%! aggregate_all(+Aggregate, ?Discriminator, :Goal, -Result) is semidet.
%  Like aggregate_all/3, over the distinct bindings of Discriminator.
aggregate_all(Aggregate, Discriminator, Goal, Result) :-
    findall(Discriminator-Aggregate, Goal, Pairs),
    sort(Pairs, Distinct),
    pairs_values(Distinct, Instances),
    '$aggregate'(Aggregate, Instances, Result).

%! aggregate(+Aggregate, :Goal, -Result) is nondet.
%  Like aggregate_all/3, for each binding of Goal's free variables, as in bagof/3.
aggregate(Aggregate, Goal, Result) :-
    bagof(Aggregate, Goal, Instances),
    '$aggregate'(Aggregate, Instances, Result).

%! aggregate(+Aggregate, ?Discriminator, :Goal, -Result) is nondet.
%  Like aggregate/3, over the distinct bindings of Discriminator.
aggregate(Aggregate, Discriminator, Goal, Result) :-
    setof(Discriminator-Aggregate, Goal, Pairs),
    pairs_values(Pairs, Instances),
    '$aggregate'(Aggregate, Instances, Result).

'$aggregate'(Aggregate, _, _) :- var(Aggregate), !, instantiation_error(Aggregate).
'$aggregate'(count, Instances, Count) :- !, length(Instances, Count).
'$aggregate'(sum(_), Instances, Sum) :- !, '$arguments'(Instances, 1, Xs), sum_list(Xs, Sum).
'$aggregate'(bag(_), Instances, Bag) :- !, '$arguments'(Instances, 1, Bag).
'$aggregate'(set(_), Instances, Set) :- !, '$arguments'(Instances, 1, Xs), sort(Xs, Set).
'$aggregate'(Extreme, Instances, Result) :-
    functor(Extreme, Name, Arity),
    memberchk(Name/Arity, [max/1, min/1, max/2, min/2]), !,
    functor(Each, Name, Arity),
    aggregate_all(Each, '$one_of'(Instances, Each), Result).
'$aggregate'(Aggregates, Instances, Results) :-
    (   compound(Aggregates)
    ->  functor(Aggregates, Name, Arity),
        functor(Results, Name, Arity),
        '$aggregate_each'(Arity, Aggregates, Instances, Results)
    ;   type_error(aggregate_template, Aggregates)
    ).

'$aggregate_each'(0, _, _, _) :- !.
'$aggregate_each'(N, Aggregates, Instances, Results) :-
    arg(N, Aggregates, Aggregate),
    arg(N, Results, Result),
    '$arguments'(Instances, N, Column),
    '$aggregate'(Aggregate, Column, Result),
    Before is N - 1,
    '$aggregate_each'(Before, Aggregates, Instances, Results).

'$arguments'([], _, []).
'$arguments'([Term|Terms], N, [Argument|Arguments]) :-
    arg(N, Term, Argument),
    '$arguments'(Terms, N, Arguments).

% A goal that is passed on means the user's predicate, and member/2 may be one.
'$one_of'(List, Element) :- member(Element, List).

%! call_nth(:Goal, ?N) is nondet.
%  Gives the Nth solution of Goal.
call_nth(Goal, N) :-
    (   var(N)
    ->  '$numbered'(Goal, N)
    ;   must_be(nonneg, N),
        N > 0,
        '$numbered'(Goal, Number),
        Number =:= N, !
    ).

'$numbered'(Goal, Number) :-
    Counter = count(_),
    nb_setarg(1, Counter, 0),
    call(Goal),
    arg(1, Counter, Before),
    After is Before + 1,
    nb_setarg(1, Counter, After),
    Number = After.

%! limit(+Count, :Goal) is nondet.
%  Gives the first Count solutions of Goal.
limit(Count, Goal) :-
    Count > 0,
    '$numbered'(Goal, Number),
    ( Number =:= Count -> ! ; true ).

%! offset(+Count, :Goal) is nondet.
%  Gives the solutions of Goal after the first Count.
offset(Count, Goal) :-
    '$numbered'(Goal, Number),
    Number > Count.

%! order_by(+Orders, :Goal) is nondet.
%  Gives the solutions of Goal sorted by a list of asc(Term) and desc(Term).
order_by(Orders, Goal) :-
    must_be(list, Orders),
    term_variables(Goal, Variables),
    Row =.. [row, Variables|Orders],
    findall(Row, Goal, Rows),
    '$order_rows'(Orders, 2, Rows, Sorted),
    member(Row, Sorted).

'$order_rows'([], _, Rows, Rows).
'$order_rows'([Order|Orders], Column, Rows, Sorted) :-
    (   memberchk(Order-Direction, [asc(_)-(@=<), desc(_)-(@>=)])
    ->  Next is Column + 1,
        '$order_rows'(Orders, Next, Rows, Minor),
        sort(Column, Direction, Minor, Sorted)
    ;   domain_error(order_specifier, Order)
    ).

%! distinct(:Goal) is nondet.
%  Gives each different solution of Goal once.
distinct(Goal) :- distinct(Goal, Goal).

%! distinct(?Witness, :Goal) is nondet.
%  Gives the first solution of Goal for each binding of Witness.
distinct(Witness, Goal) :-
    Root = seen(_, _),
    call(Goal),
    copy_term_nat(Witness, Key),
    numbervars(Key, 0, _),
    term_hash(Key, Hash),
    '$add_new'(Root, 1, Hash-Key).

% Adds a key to a search tree that outlasts backtracking, and that hashing keeps shallow.
'$add_new'(Parent, Side, Key) :-
    arg(Side, Parent, Node),
    (   var(Node)
    ->  nb_setarg(Side, Parent, node(_, _, Key))
    ;   arg(3, Node, Other),
        ( Key @< Other -> '$add_new'(Node, 1, Key) ; Key @> Other, '$add_new'(Node, 2, Key) )
    ).

%! findnsols(+Count, +Template, :Goal, -List) is nondet.
%  Like findall/3, but gives the solutions Count at a time.
findnsols(Count, Given, GivenGoal, List) :-
    copy_term(Given-GivenGoal, Template-Goal),
    must_be(positive_integer, Count),
    functor(Batch, batch, Count),
    State = taken(_),
    nb_setarg(1, State, 0),
    (   call(Goal),
        arg(1, State, Before),
        Taken is Before + 1,
        Place is Before mod Count + 1,
        nb_setarg(1, State, Taken),
        nb_setarg(Place, Batch, Template),
        Place =:= Count
    ;   arg(1, State, Taken),
        Place is Taken mod Count,
        ( Place > 0 -> true ; Taken =:= 0 )
    ),
    findall(Solution, ( '$up_to'(Place, N), arg(N, Batch, Solution) ), List).

'$up_to'(Last, N) :- between(1, Last, N).

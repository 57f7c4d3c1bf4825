% library(clpfd): labelling, and the constraints that are made of others.
%
% The library's operators are not declared when this is read, so constraints are in prefix form.

% These call only the library's constraints. Declaring that they take no goal keeps them pure.
:- meta_predicate
    scalar_product(?, ?, ?, ?), chain(?, ?), lex_chain(?), serialized(?, ?), disjoint2(?).

%! indomain(?X) is nondet.
%  X is each value of its finite domain, in ascending order.
indomain(X) :- labeling([], [X]).

%! label(+Xs) is nondet.
%  The same as labeling([], Xs).
label(Xs) :- labeling([], Xs).

%! labeling(+Options, +Xs) is nondet.
%  Gives values to variables whose domains are finite. The options choose the next variable
%  (leftmost, ff, ffc, min or max), the order of its values (up or down), how to branch (step, enum
%  or bisect), and the order of the solutions (any number of min(Expression) and max(Expression)).
labeling(Options, Xs) :-
    must_be(list, Options),
    must_be(list, Xs),
    '$fd_check_finite'(Xs),
    Search = search(Selection, Order, Branching),
    '$fd_options'(Options, Options, Search, Costs),
    ignore(Selection = leftmost), ignore(Order = up), ignore(Branching = step),
    '$fd_optimise'(Costs, Search, Xs).

'$fd_check_finite'([]).
'$fd_check_finite'([X|Xs]) :-
    ( fd_size(X, sup) -> instantiation_error(X) ; '$fd_check_finite'(Xs) ).

'$fd_options'([], _, _, []).
'$fd_options'([Option|Options], All, Search, Costs) :-
    must_be(nonvar, Option),
    (   ( Option = min(Expression) ; Option = max(Opposite), Expression = -Opposite )
    ->  #=(Cost, Expression),
        Costs = [Cost|Rest]
    ;   '$fd_option'(Option, Place)
    ->  ( arg(Place, Search, Option) -> true ; domain_error(consistent_labeling_options, All) ),
        Costs = Rest
    ;   domain_error(labeling_option, Option)
    ),
    '$fd_options'(Options, All, Search, Rest).

'$fd_option'(Option, 1) :- memberchk(Option, [leftmost, ff, ffc, min, max]).
'$fd_option'(Option, 2) :- memberchk(Option, [up, down]).
'$fd_option'(Option, 3) :- memberchk(Option, [step, enum, bisect]).

% Gives the solutions with the least first cost, and then those with the next least, and so on.
'$fd_optimise'([], search(Selection, Order, Branching), Xs) :-
    '$fd_label'(Xs, Selection, Order, Branching).
'$fd_optimise'([Cost|Costs], Search, Xs) :-
    '$fd_cost_within'(sup, Cost, Search, Xs, First),
    fd_inf(Cost, Low),
    '$fd_least_cost'(Low, First, Cost, Search, Xs, Least),
    (   Cost = Least, '$fd_optimise'(Costs, Search, Xs)
    ;   #>(Cost, Least), '$fd_optimise'([Cost|Costs], Search, Xs)
    ).

% Bisects the costs between a lower bound and the best that has been found.
'$fd_least_cost'(Low, Best, Cost, Search, Xs, Least) :-
    (   Low == Best
    ->  Least = Best
    ;   ( Low == inf -> Limit is Best - 1 ; Limit is (Low + Best) div 2 ),
        (   '$fd_cost_within'(Limit, Cost, Search, Xs, Better)
        ->  '$fd_least_cost'(Low, Better, Cost, Search, Xs, Least)
        ;   Higher is Limit + 1,
            '$fd_least_cost'(Higher, Best, Cost, Search, Xs, Least)
        )
    ).

'$fd_cost_within'(Limit, Cost, Search, Xs, Found) :-
    findall(Cost, '$fd_first_solution'(Limit, Cost, Search, Xs), [Found]).

'$fd_first_solution'(Limit, Cost, Search, Xs) :-
    in(Cost, '..'(inf, Limit)),
    '$fd_optimise'([], Search, Xs),
    !,
    must_be(integer, Cost).

'$fd_label'([], _, _, _).
'$fd_label'([X|Xs], Selection, Order, Branching) :-
    (   nonvar(X)
    ->  Open = Xs
    ;   ( Selection == leftmost -> Var = X, Open = [X|Xs] ; '$fd_select'(Selection, [X|Xs], Var, Open) ),
        '$fd_branch'(Branching, Order, Var)
    ),
    '$fd_label'(Open, Selection, Order, Branching).

'$fd_branch'(step, Order, X) :-
    ( Order == up -> fd_inf(X, Value) ; fd_sup(X, Value) ),
    ( X = Value ; #\=(X, Value) ).
'$fd_branch'(enum, Order, X) :-
    '$fd_label'([X], leftmost, Order, step).
'$fd_branch'(bisect, Order, X) :-
    fd_inf(X, Min),
    fd_sup(X, Max),
    Middle is (Min + Max) div 2,
    (   Order == up
    ->  ( #=<(X, Middle) ; #>(X, Middle) )
    ;   ( #>(X, Middle) ; #=<(X, Middle) )
    ).

%! sum(+Xs, +Relation, ?Expression) is semidet.
%  The sum of Xs is in Relation, such as #= or #<, to Expression.
sum(Xs, Relation, Expression) :-
    must_be(list, Xs),
    same_length(Xs, Ones),
    maplist(=(1), Ones),
    scalar_product(Ones, Xs, Relation, Expression).

%! scalar_product(+Factors, +Xs, +Relation, ?Expression) is semidet.
%  The sum of each of Xs times its integer factor is in Relation to Expression.
scalar_product(Factors, Xs, Relation, Expression) :-
    must_be(list(integer), Factors),
    must_be(list, Xs),
    '$fd_check_relation'(Relation, [#=, #\=, #<, #=<, #>, #>=], scalar_product_relation),
    foldl('$fd_add_product', Factors, Xs, 0, Sum),
    call(Relation, Sum, Expression).

'$fd_add_product'(Factor, X, Sum, Sum + Factor * #(X)).

'$fd_check_relation'(Relation, Known, Domain) :-
    must_be(nonvar, Relation),
    ( memberchk(Relation, Known) -> true ; domain_error(Domain, Relation) ).

%! chain(+Xs, +Relation) is semidet.
%  Each of Xs is in Relation, such as #<, to the next.
chain(Xs, Relation) :-
    must_be(list, Xs),
    '$fd_check_relation'(Relation, [#=, #<, #=<, #>, #>=], chain_relation),
    '$fd_neighbours'(Xs, Relation).

'$fd_neighbours'(Items, Relation) :-
    (   Items = [A, B|Rest]
    ->  call(Relation, A, B),
        '$fd_neighbours'([B|Rest], Relation)
    ;   true
    ).

%! lex_chain(+Lists) is semidet.
%  The lists, which have one length, are in lexicographic order. Neighbours may be equal.
lex_chain(Lists) :-
    must_be(list(list), Lists),
    '$fd_neighbours'(Lists, '$fd_lex').

'$fd_lex'(Xs, Ys) :- '$fd_lex'(Xs, Ys, 1).

% Tied is 1 if the lists are equal before these tails.
'$fd_lex'([], [], _).
'$fd_lex'([X|Xs], [Y|Ys], Tied) :-
    #==>(Tied, #=<(#(X), #(Y))),
    #<==>(StillTied, #/\(Tied, #=(X, Y))),
    '$fd_lex'(Xs, Ys, StillTied).

%! global_cardinality(+Xs, +Pairs) is semidet.
%  Pairs has a Key-Count for each value that Xs may take, and Count of them are that integer.
global_cardinality(Xs, Pairs) :-
    must_be(list, Xs),
    must_be(list(pair), Pairs),
    pairs_keys_values(Pairs, Keys, Counts),
    must_be(list(integer), Keys),
    ( is_set(Keys) -> true ; domain_error(gcc_unique_key_pairs, Pairs) ),
    foldl('$fd_add_value', Keys, '..'(1, 0), Domain),
    ins(Xs, Domain),
    length(Xs, Total),
    sum(Counts, #=, Total),
    maplist('$fd_count'(Xs), Keys, Counts).

'$fd_add_value'(Value, Domain, Domain \/ Value).

'$fd_count'(Xs, Key, Count) :-
    maplist('$fd_equals'(Key), Xs, Truths),
    sum(Truths, #=, Count).

'$fd_equals'(X, Y, Truth) :- #<==>(#=(X, Y), Truth).

%! circuit(+Successors) is semidet.
%  The Nth integer is the node that follows node N, on one cycle through all the nodes.
circuit(Successors) :-
    must_be(list, Successors),
    length(Successors, Count),
    ins(Successors, '..'(1, Count)),
    all_distinct(Successors),
    length(Tour, Count),
    foldl('$fd_follow'(Successors), Tour, 1, 1),
    all_distinct(Tour).

'$fd_follow'(Successors, Next, Node, Next) :- element(Node, Successors, Next).

%! serialized(+Starts, +Durations) is semidet.
%  The tasks with these starts and integer durations do not overlap.
serialized(Starts, Durations) :-
    must_be(list(integer), Durations),
    pairs_keys_values(Tasks, Starts, Durations),
    '$fd_each_pair'(Tasks, '$fd_apart').

'$fd_apart'(A, B) :- '$fd_separation'(A, B, Apart), call(Apart).

'$fd_separation'(A-Length, B-Other, #\/(#=<(A + Length, B), #=<(B + Other, A))).

'$fd_each_pair'([], _).
'$fd_each_pair'([Item|Items], Constraint) :-
    maplist(call(Constraint, Item), Items),
    '$fd_each_pair'(Items, Constraint).

%! disjoint2(+Rectangles) is semidet.
%  No two rectangles overlap. Each is a term whose arguments are X, Width, Y and Height.
disjoint2(Rectangles) :-
    must_be(list(compound), Rectangles),
    '$fd_each_pair'(Rectangles, '$fd_disjoint').

'$fd_disjoint'(A, B) :-
    A =.. [_, AX, AWidth, AY, AHeight],
    B =.. [_, BX, BWidth, BY, BHeight],
    '$fd_separation'(AX-AWidth, BX-BWidth, Across),
    '$fd_separation'(AY-AHeight, BY-BHeight, Down),
    #\/(Across, Down).

%! zcompare(?Order, ?A, ?B) is semidet.
%  As compare/3, for integers that may not be known yet.
zcompare(Order, A, B) :-
    (   integer(A), integer(B)
    ->  compare(Order, A, B)
    ;   #<==>(#<(#(A), #(B)), Less),
        #<==>(#>(A, B), Greater),
        #=(Sign, Greater - Less),
        #<==>(#=(A, B), #=(Sign, 0)),
        when((nonvar(Order) ; nonvar(Sign)), '$fd_order'(Order, Sign))
    ).

'$fd_order'(Order, Sign) :-
    ( nonvar(Order) -> '$fd_check_relation'(Order, [<, =, >], order) ; true ),
    memberchk(Order-Sign, [(<)-(-1), (=)-0, (>)-1]).

%! transpose(+Rows, ?Columns) is semidet.
%  Columns are those of a list of lists that have one length.
transpose(Rows, Columns) :-
    must_be(list, Rows),
    (   Rows = [First|_]
    ->  must_be(list, First),
        '$fd_columns'(First, Rows, Columns)
    ;   Columns = []
    ).

'$fd_columns'([], Rows, []) :- maplist(=([]), Rows).
'$fd_columns'([_|More], Rows, [Column|Columns]) :-
    maplist('$fd_first', Rows, Column, Rests),
    '$fd_columns'(More, Rests, Columns).

'$fd_first'([First|Rest], First, Rest).

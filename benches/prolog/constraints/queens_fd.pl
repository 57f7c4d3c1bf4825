% All the ways to place 9 queens, and the first way to place 40.
:- use_module(library(clpfd)).

run(Count-Placed) :-
    aggregate_all(count, ( queens(9, Queens), labeling([ff], Queens) ), Count),
    queens(40, First), once(labeling([ff], First)), sum_list(First, Placed).

queens(N, Queens) :- length(Queens, N), Queens ins 1..N, safe(Queens).

safe([]).
safe([Queen|Queens]) :- foldl(apart(Queen), Queens, 1, _), safe(Queens).

apart(A, B, Distance, Next) :- A #\= B, abs(A - B) #\= Distance, Next #= Distance + 1.

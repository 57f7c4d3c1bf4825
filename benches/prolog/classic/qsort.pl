% Quicksort with a difference list.
run(Least) :- numbers(200, 7, List), ( between(1, 2000, _), qsort(List, _, []), fail ; qsort(List, [Least|_], []) ).

numbers(0, _, []) :- !.
numbers(N, Seed, [Seed|Rest]) :- Next is (Seed * 75 + 74) mod 65537, M is N - 1, numbers(M, Next, Rest).

qsort([], Tail, Tail).
qsort([Pivot|List], Sorted, Tail) :-
    split(List, Pivot, Small, Large),
    qsort(Large, Back, Tail),
    qsort(Small, Sorted, [Pivot|Back]).

split([X|Xs], Pivot, [X|Small], Large) :- X =< Pivot, !, split(Xs, Pivot, Small, Large).
split([X|Xs], Pivot, Small, [X|Large]) :- split(Xs, Pivot, Small, Large).
split([], _, [], []).

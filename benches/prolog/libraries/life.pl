% Conway's game of life, on sorted lists of cells.
run(Count) :- generations(300, [0-1, 1-0, 1-1, 1-2, 2-0], Cells), length(Cells, Count).

generations(0, Cells, Cells) :- !.
generations(N, Cells, Final) :-
    findall(Near, ( member(Cell, Cells), neighbour(Cell, Near) ), All),
    msort(All, Sorted),
    clumped(Sorted, Counts),
    findall(Cell, ( member(Cell-K, Counts), ( K =:= 3 -> true ; K =:= 2, ord_memberchk(Cell, Cells) ) ), Next),
    M is N - 1,
    generations(M, Next, Final).

neighbour(X-Y, A-B) :-
    between(-1, 1, DX), between(-1, 1, DY), \+ ( DX =:= 0, DY =:= 0 ), A is X + DX, B is Y + DY.

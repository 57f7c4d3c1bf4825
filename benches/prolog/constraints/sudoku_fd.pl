% A sudoku that needs search, with strong and with weak propagation.
:- use_module(library(clpfd)).

run(Solutions) :-
    findall(Rows, ( member(Differ, [all_distinct, all_different]), puzzle(Rows), solve(Differ, Rows) ), Solutions).

solve(Differ, Rows) :-
    append(Rows, Cells), Cells ins 1..9, transpose(Rows, Columns), bands(Rows, Blocks),
    maplist(Differ, Rows), maplist(Differ, Columns), maplist(Differ, Blocks),
    labeling([ff], Cells).

bands([], []).
bands([A, B, C|Rows], Blocks) :- blocks(A, B, C, Blocks, Rest), bands(Rows, Rest).

blocks([], [], [], Rest, Rest).
blocks([A, B, C|As], [D, E, F|Ds], [G, H, I|Gs], [[A, B, C, D, E, F, G, H, I]|Blocks], Rest) :-
    blocks(As, Ds, Gs, Blocks, Rest).

puzzle([[1, _, _, _, _, 7, _, 9, _], [_, 3, _, _, 2, _, _, _, 8], [_, _, 9, 6, _, _, 5, _, _],
        [_, _, 5, 3, _, _, 9, _, _], [_, 1, _, _, 8, _, _, _, 2], [6, _, _, _, _, 4, _, _, _],
        [3, _, _, _, _, _, _, 1, _], [_, 4, _, _, _, _, _, _, 7], [_, _, 7, _, _, _, 3, _, _]]).

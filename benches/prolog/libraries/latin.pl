% Counts Latin squares with dif/2.
run(Count) :- aggregate_all(count, square(5), Count).

square(N) :-
    numlist(1, N, Values), length(Rows, N), maplist(same_length(Values), Rows), Rows = [Values|_],
    maplist(different, Rows), columns(Rows, Columns), maplist(different, Columns),
    append(Rows, Cells), maplist(value(Values), Cells).

value(Values, Cell) :- member(Cell, Values).

different([]).
different([X|Xs]) :- maplist(dif(X), Xs), different(Xs).

columns([[]|_], []) :- !.
columns(Rows, [Column|Columns]) :- maplist(first, Rows, Column, Rests), columns(Rests, Columns).

first([X|Xs], X, Xs).

% Every placing of 11 queens.
run(Count) :- numlist(1, 11, Rows), findall(x, place(Rows, [], _), All), length(All, Count).

place([], Queens, Queens).
place(Rows, Placed, Queens) :- pick(Rows, Row, Rest), safe(Placed, Row, 1), place(Rest, [Row|Placed], Queens).

pick([X|Xs], X, Xs).
pick([X|Xs], Y, [X|Ys]) :- pick(Xs, Y, Ys).

safe([], _, _) :- !.
safe([Q|Qs], Row, Gap) :- Row =\= Q + Gap, Row =\= Q - Gap, Next is Gap + 1, safe(Qs, Row, Next).

% Bodies that attract each other, in floating point.
run(X) :-
    findall(b(A, B, C, 0.0, 0.1, 0.0), ( between(1, 5, I), A is I * 1.5, B is sin(I), C is cos(I) ), Bodies),
    steps(20000, Bodies, [b(Final, _, _, _, _, _)|_]),
    X is round(Final).

steps(0, Bodies, Bodies) :- !.
steps(N, Bodies, Final) :- maplist(moved(Bodies), Bodies, Next), M is N - 1, steps(M, Next, Final).

moved(All, b(X, Y, Z, U, V, W), b(X1, Y1, Z1, U1, V1, W1)) :-
    pull(All, X, Y, Z, U, V, W, U1, V1, W1),
    X1 is X + 0.001 * U1, Y1 is Y + 0.001 * V1, Z1 is Z + 0.001 * W1.

pull([], _, _, _, U, V, W, U, V, W).
pull([b(A, B, C, _, _, _)|Rest], X, Y, Z, U0, V0, W0, U, V, W) :-
    DX is A - X, DY is B - Y, DZ is C - Z,
    Square is DX ** 2 + DY ** 2 + DZ ** 2 + 0.1,
    F is 0.001 / (Square * sqrt(Square)),
    U1 is U0 + DX * F, V1 is V0 + DY * F, W1 is W0 + DZ * F,
    pull(Rest, X, Y, Z, U1, V1, W1, U, V, W).

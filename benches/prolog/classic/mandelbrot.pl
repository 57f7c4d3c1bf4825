% Counts the points of a grid that are in the Mandelbrot set: float arithmetic.
run(Count) :- findall(x, inside, All), length(All, Count).

inside :- between(0, 249, I), between(0, 249, J), X is I / 100.0 - 2, Y is J / 100.0 - 1.25, stays(100, 0.0, 0.0, X, Y).

stays(N, A, B, X, Y) :-
    (   N =:= 0 -> true
    ;   A * A + B * B =< 4, C is A * A - B * B + X, D is 2 * A * B + Y, M is N - 1, stays(M, C, D, X, Y)
    ).

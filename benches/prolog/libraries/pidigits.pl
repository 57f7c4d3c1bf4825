% Digits of pi by Gibbons's spigot, on big integers.
run(Sum) :- digits(1500, 1, 0, 1, 1, 3, 3, Ds), sum_list(Ds, Sum).

digits(0, _, _, _, _, _, _, []) :- !.
digits(Left, Q, R, T, K, N, L, Ds) :-
    (   4 * Q + R - T < N * T
    ->  Ds = [N|More], Left1 is Left - 1,
        Q1 is 10 * Q, R1 is 10 * (R - N * T), N1 is 10 * (3 * Q + R) // T - 10 * N,
        digits(Left1, Q1, R1, T, K, N1, L, More)
    ;   Q1 is Q * K, R1 is (2 * Q + R) * L, T1 is T * L, K1 is K + 1,
        N1 is (Q * (7 * K + 2) + R * L) // (T * L), L1 is L + 2,
        digits(Left, Q1, R1, T1, K1, N1, L1, Ds)
    ).

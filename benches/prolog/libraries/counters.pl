% Collatz sequences, counted in flags, records and lambdas.
run(Steps-Kept) :-
    forall(between(1, 4000, N), collatz(N)),
    flag(steps, Steps, Steps),
    findall(X, recorded(peak, X), Xs),
    include([X]>>(X mod 3 =:= 1), Xs, Ys),
    predsort([O, A, B]>>compare(O, B, A), Ys, Zs),
    length(Zs, Kept).

collatz(1) :- !.
collatz(N) :-
    flag(steps, S, S + 1),
    ( N > 5000 -> recordz(peak, N) ; true ),
    ( N mod 2 =:= 0 -> M is N // 2 ; M is 3 * N + 1 ),
    collatz(M).

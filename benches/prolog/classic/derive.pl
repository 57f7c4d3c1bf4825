% Symbolic differentiation.
run(D) :- ( between(1, 100000, _), formula(F), d(F, x, _), fail ; d(x * log(x), x, D) ).

formula((x + 1) * ((x ^ 2 + 2) * (x ^ 3 + 3))).
formula(x / x / x / x / x / x / x / x).
formula(log(log(log(log(log(log(log(x)))))))).
formula(x * x * x * x * x * x * x * exp(-x)).

d(U + V, X, DU + DV) :- !, d(U, X, DU), d(V, X, DV).
d(U - V, X, DU - DV) :- !, d(U, X, DU), d(V, X, DV).
d(U * V, X, DU * V + U * DV) :- !, d(U, X, DU), d(V, X, DV).
d(U / V, X, (DU * V - U * DV) / V ^ 2) :- !, d(U, X, DU), d(V, X, DV).
d(U ^ N, X, DU * N * U ^ M) :- !, integer(N), M is N - 1, d(U, X, DU).
d(-U, X, -DU) :- !, d(U, X, DU).
d(exp(U), X, exp(U) * DU) :- !, d(U, X, DU).
d(log(U), X, DU / U) :- !, d(U, X, DU).
d(X, X, 1) :- !.
d(_, _, 0).

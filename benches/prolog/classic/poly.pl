% Raises 1 + x + y + z to the tenth power. A polynomial is a number or p(Variable, Power-Factor list).
run(Count) :- ( between(1, 200, _), tenth(_), fail ; tenth(p(_, Terms)), length(Terms, Count) ).

tenth(P) :- power(10, p(x, [0-p(y, [0-p(z, [0-1, 1-1]), 1-1]), 1-1]), P).

power(0, _, 1) :- !.
power(N, P, R) :- N /\ 1 =:= 0, !, M is N >> 1, power(M, P, Q), mul(Q, Q, R).
power(N, P, R) :- M is N - 1, power(M, P, Q), mul(P, Q, R).

add(p(V, As), p(V, Bs), p(V, Cs)) :- !, add_terms(As, Bs, Cs).
add(p(V, As), p(W, Bs), p(V, Cs)) :- V @< W, !, add_terms(As, [0-p(W, Bs)], Cs).
add(A, p(V, Bs), p(V, Cs)) :- !, add_terms([0-A], Bs, Cs).
add(p(V, As), B, p(V, Cs)) :- !, add_terms(As, [0-B], Cs).
add(A, B, C) :- C is A + B.

add_terms([], Bs, Bs) :- !.
add_terms(As, [], As) :- !.
add_terms([E-A|As], [E-B|Bs], [E-C|Cs]) :- !, add(A, B, C), add_terms(As, Bs, Cs).
add_terms([E-A|As], [F-B|Bs], [E-A|Cs]) :- E < F, !, add_terms(As, [F-B|Bs], Cs).
add_terms(As, [B|Bs], [B|Cs]) :- add_terms(As, Bs, Cs).

mul(p(V, As), p(V, Bs), p(V, Cs)) :- !, mul_terms(As, Bs, Cs).
mul(p(V, As), p(W, Bs), p(V, Cs)) :- V @< W, !, scale(As, 0-p(W, Bs), Cs).
mul(A, p(V, Bs), p(V, Cs)) :- !, scale(Bs, 0-A, Cs).
mul(p(V, As), B, p(V, Cs)) :- !, scale(As, 0-B, Cs).
mul(A, B, C) :- C is A * B.

mul_terms([], _, []).
mul_terms([A|As], Bs, Cs) :- scale(Bs, A, First), mul_terms(As, Bs, Rest), add_terms(First, Rest, Cs).

scale([], _, []).
scale([E-A|As], F-B, [G-C|Cs]) :- G is E + F, mul(A, B, C), scale(As, F-B, Cs).

% The most prefix reversals that a permutation needs.
run(Most) :- numlist(1, 9, List), aggregate_all(max(N), ( permutation(List, P), flips(P, 0, N) ), Most).

flips([1|_], N, N) :- !.
flips([K|Ks], Before, N) :- flip(K, [K|Ks], Rest, Rest, Next), After is Before + 1, flips(Next, After, N).

flip(0, Rest, Rest, Next, Next) :- !.
flip(K, [X|Xs], Rest, Done, Next) :- J is K - 1, flip(J, Xs, Rest, [X|Done], Next).

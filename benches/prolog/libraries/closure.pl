% The transitive closure of a graph, tabled, and the same generation.
:- table path/2, peers/2.

run(A-B) :- aggregate_all(count, path(_, _), A), aggregate_all(count, peers(_, _), B).

path(X, Y) :- path(X, Z), edge(Z, Y).
path(X, Y) :- edge(X, Y).

peers(X, X) :- between(1, 400, X).
peers(X, Y) :- between(2, 400, X), P is X // 2, peers(P, Q), ( Y is 2 * Q ; Y is 2 * Q + 1 ).

edge(X, Y) :- between(1, 400, X), ( Y is X mod 400 + 1 ; Y is X * 7 mod 400 + 1 ).

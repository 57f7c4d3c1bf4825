% A meta-interpreter that runs Ackermann's function: clause/2 and call/1.
:- dynamic(ackermann/3).

run(Value) :- ( between(1, 3, _), solve(ackermann(3, 6, _)), fail ; solve(ackermann(2, 3, Value)) ).

solve(true) :- !.
solve((A, B)) :- !, solve(A), solve(B).
solve(Goal) :- built_in(Goal), !, call(Goal).
solve(Goal) :- clause(Goal, Body), solve(Body).

built_in(_ is _).
built_in(_ > _).

ackermann(0, N, V) :- V is N + 1.
ackermann(M, 0, V) :- M > 0, L is M - 1, ackermann(L, 1, V).
ackermann(M, N, V) :- M > 0, N > 0, K is N - 1, ackermann(M, K, W), L is M - 1, ackermann(L, W, V).

% Ackermann's function.
run(A) :- ack(3, 9, A).

ack(0, N, A) :- !, A is N + 1.
ack(M, 0, A) :- !, M1 is M - 1, ack(M1, 1, A).
ack(M, N, A) :- N1 is N - 1, ack(M, N1, B), M1 is M - 1, ack(M1, B, A).

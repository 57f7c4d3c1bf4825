% The digits of a large factorial, and of a large Fibonacci number.
run(A-B) :- fact(20000, 1, F), width(F, A), fib(100000, 0, 1, G), width(G, B).

fact(0, F, F) :- !.
fact(N, Before, F) :- After is Before * N, M is N - 1, fact(M, After, F).

fib(0, A, _, A) :- !.
fib(N, A, B, F) :- C is A + B, M is N - 1, fib(M, B, C, F).

width(N, Width) :- number_codes(N, Codes), length(Codes, Width).

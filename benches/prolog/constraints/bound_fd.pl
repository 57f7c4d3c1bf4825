% Constraints whose arguments are bound: the steps of the Collatz sequences up to 20,000.
:- use_module(library(clpfd)).

run(Total) :- aggregate_all(sum(Steps), ( between(1, 20000, N), steps(N, 0, Steps) ), Total).

steps(1, Steps, Steps) :- !.
steps(N, Before, Steps) :-
    ( N mod 2 #= 0 -> Next #= N // 2 ; Next #= 3 * N + 1 ),
    After #= Before + 1,
    steps(Next, After, Steps).

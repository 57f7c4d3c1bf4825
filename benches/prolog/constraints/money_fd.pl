% SEND + MORE = MONEY, posted and solved 300 times.
:- use_module(library(clpfd)).

run(Solutions) :- setof(Digits, Round^( between(1, 300, Round), money(Digits) ), Solutions).

money(Digits) :-
    Digits = [S, E, N, D, M, O, R, Y], Digits ins 0..9, all_different(Digits), S #\= 0, M #\= 0,
    1000*S + 100*E + 10*N + D + 1000*M + 100*O + 10*R + E #= 10000*M + 1000*O + 100*N + 10*E + Y,
    label(Digits).

% SEND + MORE = MONEY, a column at a time.
run(Digits) :- ( between(1, 150, _), money(_), fail ; money(Digits) ).

money([S, E, N, D, M, O, R, Y]) :-
    digit(D), digit(E), D =\= E, column(0, D, E, Y, C1),
    digit(N), N =\= Y, N =\= E, N =\= D,
    digit(R), R =\= N, R =\= Y, R =\= E, R =\= D, column(C1, N, R, E, C2),
    digit(O), O =\= R, O =\= N, O =\= Y, O =\= E, O =\= D, column(C2, E, O, N, C3),
    digit(S), S > 0, S =\= O, S =\= R, S =\= N, S =\= Y, S =\= E, S =\= D,
    digit(M), M > 0, M =\= S, M =\= O, M =\= R, M =\= N, M =\= Y, M =\= E, M =\= D,
    column(C3, S, M, O, M), Y =\= D, Y =\= E.

column(In, A, B, Digit, Out) :-
    Sum is In + A + B,
    ( Sum < 10 -> Digit = Sum, Out = 0 ; Digit is Sum - 10, Out = 1 ).

digit(0). digit(1). digit(2). digit(3). digit(4). digit(5). digit(6). digit(7). digit(8). digit(9).

% The moves of the towers of Hanoi, from a grammar.
run(Length) :- phrase(hanoi(20, a, b, c), Moves), length(Moves, Length).

hanoi(0, _, _, _) --> !.
hanoi(N, From, To, Via) -->
    { M is N - 1 }, hanoi(M, From, Via, To), [From-To], hanoi(M, Via, To, From).

% The knight's tours of a 5 by 5 board from one corner.
run(Count) :- aggregate_all(count, limit(40, tour(24, 1/1, [1/1])), Count).

tour(0, _, _) :- !.
tour(N, From, Path) :- jump(From, To), \+ memberchk(To, Path), M is N - 1, tour(M, To, [To|Path]).

jump(X/Y, A/B) :-
    member(DX/DY, [1/2, 2/1, 2/(-1), 1/(-2), (-1)/(-2), (-2)/(-1), (-2)/1, (-1)/2]),
    A is X + DX, between(1, 5, A),
    B is Y + DY, between(1, 5, B).

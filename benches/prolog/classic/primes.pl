% Sifts the primes out of a list.
run(Count) :- ( between(1, 3, _), primes(_), fail ; primes(Primes), length(Primes, Count) ).

primes(Primes) :- range(2, 12000, Numbers), sift(Numbers, Primes).

range(Low, High, [Low|Rest]) :- Low =< High, !, Next is Low + 1, range(Next, High, Rest).
range(_, _, []).

sift([], []).
sift([P|Numbers], [P|Primes]) :- strike(P, Numbers, Rest), sift(Rest, Primes).

strike(_, [], []).
strike(P, [N|Ns], Rest) :- 0 is N mod P, !, strike(P, Ns, Rest).
strike(P, [N|Ns], [N|Rest]) :- strike(P, Ns, Rest).

% The sieve of Eratosthenes, in the database.
:- dynamic candidate/1, prime/1.

run(Count) :-
    forall(between(2, 200000, I), assertz(candidate(I))),
    sieve(200000),
    findall(P, prime(P), Primes),
    length(Primes, Count).

sieve(Max) :-
    retract(candidate(First)), !,
    assertz(prime(First)),
    Last is Max // First,
    ( between(First, Last, K), Multiple is K * First, retract(candidate(Multiple)), fail ; true ),
    sieve(Max).
sieve(_).

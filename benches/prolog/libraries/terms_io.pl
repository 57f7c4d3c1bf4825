% Writes terms to text, and reads them back.
run(Sum) :- aggregate_all(sum(N), ( between(1, 50000, I), round_trip(I, N) ), Sum).

round_trip(I, N) :-
    Term = point(I, [a, 'B c', "text", 1.5], X + X * 2, f(_)),
    term_to_atom(Term, Atom), term_to_atom(Copy, Atom),
    Copy =.. [_, N|_], copy_term(Copy, Again), numbervars(Again, 0, _).

% Refutes the pigeonhole principle by splitting and unit propagation.
run(Answer) :- findall(Clause, pigeons(7, Clause), Clauses), ( sat(Clauses) -> Answer = sat ; Answer = unsat ).

pigeons(N, Clause) :- between(0, N, P), findall(V, ( between(1, N, H), V is P * N + H ), Clause).
pigeons(N, [A, B]) :- between(1, N, H), between(0, N, P), between(P, N, Q), Q > P, A is -(P * N + H), B is -(Q * N + H).

sat([]) :- !.
sat(Clauses) :- memberchk([Unit], Clauses), !, assume(Unit, Clauses).
sat(Clauses) :- Clauses = [[L|_]|_], ( assume(L, Clauses) ; Not is -L, assume(Not, Clauses) ).

assume(L, Clauses) :- Not is -L, simplify(Clauses, L, Not, Rest), sat(Rest).

simplify([], _, _, []).
simplify([Clause|Clauses], L, Not, Rest) :-
    (   memberchk(L, Clause) -> Rest = More
    ;   delete(Clause, Not, Short), Short \== [], Rest = [Short|More]
    ),
    simplify(Clauses, L, Not, More).

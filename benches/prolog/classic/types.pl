% Type inference for lambda terms, with the occurs check.
run(Count) :- aggregate_all(count, ( term(Term, [], 12, 0), once(type(Term, _)) ), Count).

term(v(X), Scope) --> { member(X, Scope) }.
term(l(X, Body), Scope) --> spend, term(Body, [X|Scope]).
term(a(F, X), Scope) --> spend, spend, term(F, Scope), term(X, Scope).

spend(N, M) :- N > 0, M is N - 1.

type(v(T), U) :- unify_with_occurs_check(T, U).
type(l(A, Body), (A -> B)) :- type(Body, B).
type(a(F, X), B) :- type(F, (A -> B)), type(X, A).

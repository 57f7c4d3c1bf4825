% Rewrites a formula with lemmas and checks that it is a tautology, in the manner of Boyer and Moore.
run(valid) :- ( between(1, 12, _), prove, fail ; prove ).

prove :-
    A = f(plus(plus(a, b), plus(c, zero))), B = f(times(times(a, b), plus(c, d))),
    C = f(reverse(append(append(a, b), nil))), D = less(plus(a, b), plus(a, c)),
    E = member(a, append(b, reverse(c))),
    rewrite(implies(and(implies(A, B), and(implies(B, C), and(implies(C, D), implies(D, E)))), implies(A, E)), F),
    tautology(F, [], []).

rewrite(Term, Term) :- atomic(Term), !.
rewrite(Old, New) :-
    functor(Old, Name, Arity), functor(Middle, Name, Arity),
    rewrite_arguments(Arity, Old, Middle),
    ( lemma(Middle, Next) -> rewrite(Next, New) ; New = Middle ).

rewrite_arguments(0, _, _) :- !.
rewrite_arguments(N, Old, New) :-
    arg(N, Old, A), arg(N, New, B), rewrite(A, B), M is N - 1, rewrite_arguments(M, Old, New).

lemma(and(P, Q), if(P, if(Q, t, f), f)).
lemma(or(P, Q), if(P, t, if(Q, t, f))).
lemma(not(P), if(P, f, t)).
lemma(implies(P, Q), if(P, if(Q, t, f), t)).
lemma(if(if(A, B, C), D, E), if(A, if(B, D, E), if(C, D, E))).
lemma(plus(plus(X, Y), Z), plus(X, plus(Y, Z))).
lemma(plus(X, zero), fix(X)).
lemma(times(X, plus(Y, Z)), plus(times(X, Y), times(X, Z))).
lemma(times(times(X, Y), Z), times(X, times(Y, Z))).
lemma(append(append(X, Y), Z), append(X, append(Y, Z))).
lemma(reverse(append(X, Y)), append(reverse(Y), reverse(X))).
lemma(less(plus(X, Y), plus(X, Z)), less(Y, Z)).
lemma(member(X, append(A, B)), or(member(X, A), member(X, B))).
lemma(member(X, reverse(A)), member(X, A)).

tautology(F, True, _) :- ( F == t ; has(True, F) ), !.
tautology(if(C, Then, Else), True, False) :-
    (   ( C == t ; has(True, C) ) -> tautology(Then, True, False)
    ;   ( C == f ; has(False, C) ) -> tautology(Else, True, False)
    ;   tautology(Then, [C|True], False), tautology(Else, True, [C|False])
    ).

has([X|_], X) :- !.
has([_|Xs], X) :- has(Xs, X).

% Matches patterns with wild cards against a store of terms, taking them apart with functor and arg.
run(Count) :- store(120, Store), ( between(1, 40, _), hit(Store), fail ; findall(x, hit(Store), All), length(All, Count) ).

store(0, []) :- !.
store(N, [Term|Terms]) :- functor(Term, item, 12), fill(12, N, Term), M is N - 1, store(M, Terms).

fill(0, _, _) :- !.
fill(I, Seed, Term) :-
    K is (Seed * I + Seed // I) mod 5,
    ( K < 2 -> Part = a ; K < 4 -> Part = b ; Part = [a, b, a] ),
    arg(I, Term, Part), J is I - 1, fill(J, Seed, Term).

pattern([any(X), b, any(X), b, a, any(_)]).
pattern([any(_), a, any(Y), [a, one, a], any(Y), any(_)]).
pattern([one, one, any(_), [any(_), b, one], b, any(_)]).

hit(Store) :- element(Store, Term), functor(Term, _, N), parts(N, Term, [], Parts), pattern(P), match(P, Parts).

element([X|_], X).
element([_|Xs], X) :- element(Xs, X).

parts(0, _, Parts, Parts) :- !.
parts(I, Term, Later, Parts) :- arg(I, Term, Part), J is I - 1, parts(J, Term, [Part|Later], Parts).

match([], []).
match([one|Ps], [_|Xs]) :- !, match(Ps, Xs).
match([any(Run)|Ps], Xs) :- !, join(Run, Rest, Xs), match(Ps, Rest).
match([P|Ps], [X|Xs]) :- ( atom(P) -> P == X ; match(P, X) ), match(Ps, Xs).

join([], Ys, Ys).
join([X|Xs], Ys, [X|Zs]) :- join(Xs, Ys, Zs).

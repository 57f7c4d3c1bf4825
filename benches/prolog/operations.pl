% Builtins and libraries. Each case does a million operations, in rounds of Size.
:- dynamic(fact/2).
:- dynamic(counter/1).
:- dynamic(computed/2).
:- table reach/2, steps/2.

run(Case, Size, Result) :-
    Rounds is 1000000 // Size - 1,
    ( between(1, Rounds, _), once(case(Case, Size, _)), fail ; once(case(Case, Size, Result)) ).

case(assert, N, Last) :-
    retractall(fact(_, _)),
    ( between(1, N, I), assertz(fact(I, f(I))), fail ; fact(N, Last) ).
case(lookup, N, Sum) :-
    ( fact(1, _) -> true ; case(assert, N, _) ),
    aggregate_all(sum(J), ( between(1, N, I), fact(I, f(J)) ), Sum).
case(retract, N, none) :-
    case(assert, N, _),
    ( between(1, N, I), retract(fact(I, _)), fail ; \+ fact(_, _) ).
case(counter, N, Count) :-
    assertz(counter(0)),
    ( between(1, N, _), once(retract(counter(C))), D is C + 1, assertz(counter(D)), fail ; retract(counter(Count)) ).
case(rules, N, none) :-
    ( between(1, N, I), assertz((computed(I, X) :- X is I + 1)), computed(I, _), fail ; retractall(computed(_, _)) ).
case(findall, N, Length) :-
    findall(I-f(I, _), between(1, N, I), List), length(List, Length).
case(setof, N, Length) :-
    findall(K, setof(I, J^( between(1, N, I), J is I * 7919, K is J mod 1000 ), _), Keys), length(Keys, Length).
case(sort, N, Least) :-
    scattered(N, List), msort(List, [Least|_]).
case(sort_terms, N, Least) :-
    scattered(N, List), maplist(wrapped, List, Terms), sort(Terms, [Least|_]).
case(assoc, N, Least) :-
    scattered(N, List), empty_assoc(Empty), foldl(stored, List, Empty, Assoc), min_assoc(Assoc, Least, _).
case(atoms, N, none) :-
    ( between(1, N, I), atom_concat(name, I, Atom), atom_codes(Atom, Codes), atom_codes(_, Codes), fail ; true ).
case(exceptions, N, none) :-
    ( between(1, N, I), catch(throw(ball(I)), ball(_), true), fail ; true ).
case(errors, N, none) :-
    ( between(1, N, I), catch(_ is I / 0, error(_, _), true), fail ; true ).
case(calls, N, none) :-
    forall(between(1, N, I), ( J is I * 2, J > I, \+ J = I )).
case(lambdas, N, Sum) :-
    numlist(1, N, List), foldl([X, A, B]>>( B is A + X ), List, 0, Sum).
case(globals, N, Count) :-
    nb_setval(count, 0),
    ( between(1, N, _), nb_getval(count, C), D is C + 1, nb_setval(count, D), fail ; nb_getval(count, Count) ).
case(tabled_answers, N, Count) :-
    abolish_all_tables, aggregate_all(count, reach(N, _), Count).
case(tabled_calls, N, Steps) :-
    abolish_all_tables, ( between(1, N, I), steps(I, _), fail ; steps(N, Steps) ).

scattered(0, []) :- !.
scattered(N, [X|Xs]) :- X is N * 7919 mod 1000003, M is N - 1, scattered(M, Xs).

wrapped(X, f(Name, X)) :- ( X mod 2 =:= 0 -> Name = even ; Name = odd ).

stored(Key, Before, After) :- put_assoc(Key, Before, true, After).

reach(From, To) :- reach(From, Via), Via > 1, To is Via - 1.
reach(From, From).

steps(0, 0).
steps(N, Steps) :- N > 0, M is N - 1, steps(M, Before), Steps is Before + 1.

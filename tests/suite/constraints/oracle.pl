% Holds library(clpfd) to the meaning of its constraints, on problem(Vars, Domains, Constraints).

:- use_module(library(clpfd)).

% Every way to find the solutions gives those that trying all the values does.
agrees_with_enumeration(Problem, Options, Count) :-
    Problem = problem(Vars, Domains, Constraints),
    findall(Vars, ( maplist(in_domain, Vars, Domains), maplist(holds, Constraints) ), Found),
    sort(Found, Expected),
    length(Expected, Count),
    findall(Vars, solution(Problem), Expected),
    findall(Vars, ( post(Constraints), maplist(in, Vars, Domains), labeling(Options, Vars) ), Late),
    msort(Late, Expected),
    findall(Copy, ( post(Constraints), copy_term(Vars, Copy, Goals), post(Goals),
                    maplist(in, Copy, Domains), label(Copy) ), Expected),
    compiled(Vars, Constraints),
    findall(Vars, ( maplist(in_domain, Vars, Domains), constraints(Vars) ), Bound),
    sort(Bound, Expected).

agrees_with_scryer(Problem, _, Count) :-
    Problem = problem(Vars, Domains, Constraints),
    maplist([Var, Domain, Var in Domain]>>true, Vars, Domains, Memberships),
    append([Memberships, Constraints, [label(Vars)]], Goals),
    comma_list(Goal, Goals),
    findall(Vars, scryer(Goal), Expected),
    length(Expected, Count),
    findall(Vars, solution(Problem), Expected).

solution(problem(Vars, Domains, Constraints)) :-
    maplist(in, Vars, Domains), post(Constraints), label(Vars).

post(Goals) :- maplist(call, Goals).

compiled(Vars, Constraints) :-
    comma_list(Body, Constraints), retractall(constraints(_)), assertz((constraints(Vars) :- Body)).

in_domain(X, Low..High) :- !, between(Low, High, X).
in_domain(X, A \/ B) :- !, ( in_domain(X, A) ; in_domain(X, B) ).
in_domain(X, X).

holds(Constraint) :- once(meaning(Constraint)).

meaning(1).
meaning(X = X).
meaning(X in Domain) :- in_domain(X, Domain).
meaning(#\ P) :- \+ holds(P).
meaning(P #/\ Q) :- holds(P), holds(Q).
meaning(P #\/ Q) :- holds(P) ; holds(Q).
meaning(P #==> Q) :- holds(#\ P #\/ Q).
meaning(P #<== Q) :- holds(Q #==> P).
meaning(P #<==> Q) :- holds(P #==> Q), holds(Q #==> P).
meaning(P #\ Q) :- \+ holds(P #<==> Q).
meaning(all_different(Xs)) :- is_set(Xs).
meaning(all_distinct(Xs)) :- is_set(Xs).
meaning(element(N, Xs, X)) :- N > 0, nth1(N, Xs, X).
meaning(tuples_in([Tuple], Rows)) :- memberchk(Tuple, Rows).
meaning(lex_chain([Xs, Ys])) :- Xs @=< Ys.
meaning(sum(Xs, Relation, Y)) :- sum_list(Xs, Sum), Goal =.. [Relation, Sum, Y], holds(Goal).
meaning(Comparison) :-
    Comparison =.. [Name, A, B],
    memberchk(Name-Test, [(#=)-(=:=), (#\=)-(=\=), (#<)-(<), (#=<)-(=<), (#>)-(>), (#>=)-(>=)]),
    value(A, X), value(B, Y), call(Test, X, Y).

% It fails if any part has no value that is an integer.
value(X, X) :- integer(X), !.
value(Expression, Value) :-
    Expression =.. [Name|Arguments],
    maplist(value, Arguments, Values),
    Application =.. [Name|Values],
    catch(Value is Application, error(evaluation_error(_), _), fail),
    integer(Value).

% Judges the cases of the INRIA suite, each of which is [Goal, Expected].

:- op(20, xfx, <--).

% The suite calls this, and expects its harness to define run_tests/1.
exists(Name/Arity) :-
    functor(Head, Name, Arity),
    predicate_property(Head, defined).

%!  run_tests(+Case) is semidet.
%   The goal has the expected outcome. If not, the outcome is written.
run_tests([Goal, Expected]) :-
    catch(with_output_to(string(_), findall(Goal, Goal, Outcome)), Ball, raised(Ball, Outcome)),
    set_prolog_flag(unknown, error),
    (   agrees(Expected, Goal, Outcome)
    ->  true
    ;   format("~q: expected ~q, got ~q", [Goal, Expected, Outcome]),
        fail
    ).

raised(Ball, raised(Error)) :-
    (   Ball = error(Formal, _)
    ->  Error = Formal
    ;   Error = system_error
    ).

agrees(success, _, [_|_]).
agrees(failure, _, []).
agrees(Expected, _, raised(Error)) :-
    subsumes_term(Expected, Error).
agrees(Solutions, Goal, Answers) :-
    is_list(Solutions),
    is_list(Answers),
    maplist(same_bindings(Goal), Solutions, Answers).

% An answer binds the variables that a solution mentions just as the solution does.
same_bindings(Goal, Solution, Answer) :-
    term_variables(Goal, Variables),
    include(mentions(Solution), Variables, Mentioned),
    copy_term(Goal-Mentioned, Answer-Actual),
    copy_term(Solution-Mentioned, Bindings-Expected),
    maplist(bind, Bindings),
    Actual =@= Expected.

mentions(Term, Variable) :-
    sub_term(Part, Term),
    Part == Variable,
    !.

bind(Value <-- Value).

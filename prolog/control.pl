% Control.
%
% '$sink'(N) does nothing unless depth is being counted. Then the rest of its clause runs N levels
% lower, so that a predicate takes the levels that SWI-Prolog's does.

:- meta_predicate
    once(0), ignore(0), not(0), forall(0, 0), catch(0, ?, 0), ^(?, 0),
    call_cleanup(0, 0), setup_call_cleanup(0, 0, 0), call_with_depth_limit(0, +, -),
    call_with_time_limit(+, 0), '$with_depth'(+, 0), assertion(0),
    call_with_inference_limit(0, +, -), catch_with_backtrace(0, ?, 0), foreach(0, 0).

%! true is det.
%  Succeeds.
true.

%! otherwise is det.
%  Succeeds.
otherwise.

%! fail is semidet.
%  Fails.
fail :- fail.

%! false is semidet.
%  Fails.
false :- fail.

%! ! is det.
%  The cut: commits to this clause and to the choices made in it so far.
!.

%! :(+Module, :Goal) is nondet.
%  Calls Goal, which may be a private predicate of Module.
:(Module, Goal) :- ( atom(Module) -> call(Module:Goal) ; must_be(atom, Module) ).

%! ^(?Variable, :Goal) is nondet.
%  Calls Goal. In bagof/3 and setof/3, it keeps Variable from being free.
^(_, Goal) :- call(Goal).

'$depth_left'(Levels) :- '$sink'(-1), '$depth_left'(Levels).

'$with_depth'(Levels, Goal) :- '$with_depth'(Levels, Goal).

%! halt is det.
%  Ends the process with status 0.
halt :- halt(0).

%! once(:Goal) is semidet.
%  Gives the first solution of Goal.
once(Goal) :- call(Goal), !.

%! ignore(:Goal) is det.
%  Gives the first solution of Goal, and succeeds even if there is none.
ignore(Goal) :- call(Goal), !.
ignore(_).

%! not(:Goal) is semidet.
%  Goal has no solution.
not(Goal) :- \+ call(Goal).

%! forall(:Condition, :Action) is semidet.
%  Action holds for every solution of Condition.
forall(Condition, Action) :- \+ ( call(Condition), \+ call(Action) ).

%! foreach(:Generator, :Goal) is nondet.
%  The conjunction of Goal for every solution of Generator. It may bind Goal's other variables.
foreach(Generator, Goal) :-
    term_variables(Generator, Own),
    term_variables(Own-Goal, All),
    append(Own, Shared, All),
    findall(Shared-Goal, Generator, Instances),
    '$call_each'(Instances, Shared).

'$call_each'([], _).
'$call_each'([Shared-Goal|Instances], Shared) :- call(Goal), '$call_each'(Instances, Shared).

%! apply(:Goal, +Arguments) is nondet.
%  Calls Goal with more arguments.
apply(Goal, Arguments) :-
    Call =.. [call, Goal|Arguments],
    call(Call).

%! assertion(:Goal) is det.
%  Raises an error unless Goal has a solution. Nothing is bound.
assertion(Goal) :-
    (   \+ call(Goal)
    ->  throw(error(assertion_failed(Goal), _))
    ;   true
    ).

%! catch(:Goal, ?Catcher, :Recovery) is nondet.
%  Calls Goal. If that throws a term which unifies with Catcher, undoes it and calls Recovery.
catch(Goal, Catcher, Recovery) :-
    '$catch'(Catcher, State),
    (   var(State)
    ->  call(Goal),
        '$exit_catch'(State)
    ;   call(Recovery)
    ).

%! catch_with_backtrace(:Goal, ?Catcher, :Recovery) is nondet.
%  The same as catch/3.
catch_with_backtrace(Goal, Catcher, Recovery) :- catch(Goal, Catcher, Recovery).

%! setup_call_cleanup(:Setup, :Goal, :Cleanup) is nondet.
%  Calls Setup once and then Goal. Cleanup runs when Goal has no more solutions, is cut or throws.
setup_call_cleanup(Setup, Goal, Cleanup) :-
    once(Setup),
    must_be(callable, Cleanup),
    '$cleanup'(Cleanup, Mark),
    call(Goal),
    '$exit_cleanup'(Mark).

%! call_cleanup(:Goal, :Cleanup) is nondet.
%  The same as setup_call_cleanup/3 with no setup.
call_cleanup(Goal, Cleanup) :- setup_call_cleanup(true, Goal, Cleanup).

%! call_with_depth_limit(:Goal, +Limit, -Result) is nondet.
%  Calls Goal, in which a call nested more than Limit deep fails. Result is the deepest level used
%  for a solution, or depth_limit_exceeded if Goal fails after reaching the limit.
call_with_depth_limit(Goal, Limit, Result) :-
    must_be(nonneg, Limit),
    Levels is min(Limit, 0xffffffff),
    '$fewest_levels'(Outer, Levels),
    (   '$with_depth'(Levels, Goal),
        '$leave_depth_limit'(Outer, Levels, Fewest),
        Deepest is Levels - Fewest + 1,
        Result = Deepest
    ;   '$fewest_levels'(Fewest, Outer),
        Fewest < 1,
        Result = depth_limit_exceeded
    ).

'$leave_depth_limit'(Outer, _, Fewest) :-
    '$fewest_levels'(Fewest, Outer).
'$leave_depth_limit'(_, Levels, _) :-
    '$fewest_levels'(_, Levels),
    fail.

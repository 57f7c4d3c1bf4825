% The tracer: an interpreter that shows the ports of Byrd's box model.
%
% The machine hands it each of the user's goals while '$trace_depth' is not off. That variable is
% off inside the tracer, and holds the depth while a builtin runs, so that the goals which
% findall/3 or maplist/2 calls are shown too.

%! trace is det.
%  Shows the Call, Exit, Redo and Fail of each later goal. At a terminal it waits for a key at each:
%  s skips the inside of the goal, l or n stops tracing, a aborts, and any other key goes on.
trace :- '$tracing'(_, true).

%! notrace is det.
%  Stops tracing.
notrace :- '$tracing'(_, false).

%! nodebug is det.
%  The same as notrace/0.
nodebug :- notrace.

%! tracing is semidet.
%  The tracer is on.
tracing :- '$tracing'(On, On), On == true.

'$trace'(Goal) :-
    ( nb_current('$trace_depth', Depth) -> true ; Depth = 1 ),
    b_setval('$trace_depth', off),
    '$trace_call'(Goal, Depth),
    b_setval('$trace_depth', Depth).

'$trace_box'(Goal, _) :-
    ( \+ tracing ; memberchk(Goal, [trace, notrace, nodebug]) ), !,
    call(Goal).
'$trace_box'(Goal, Depth) :-
    '$trace_port'('Call', Depth, Goal, Action),
    (   '$height'(Before),
        catch('$trace_inside'(Action, Goal, Depth), Ball, '$trace_exception'(Ball, Goal, Depth)),
        '$height'(After),
        (   After == Before
        ->  !
        ;   ( true ; '$trace_port'('Redo', Depth, Goal, _), fail )
        ),
        '$trace_port'('Exit', Depth, Goal, _)
    ;   '$trace_port'('Fail', Depth, Goal, _),
        fail
    ).

'$trace_exception'(Ball, Goal, Depth) :-
    '$trace_port'('Exception', Depth, Goal, _),
    throw(Ball).

'$trace_inside'(skip, Goal, _) :- call(Goal).
'$trace_inside'(creep, Goal, Depth) :-
    Inner is Depth + 1,
    (   predicate_property(Goal, number_of_clauses(_)),
        \+ predicate_property(Goal, tabled)
    ->  '$height'(Height),
        clause(Goal, Body),
        '$trace_body'(Body, '$cut_to'(Height), Inner, Traced),
        call(Traced)
    ;   b_setval('$trace_depth', Inner),
        '$call_untraced'(Goal),
        b_setval('$trace_depth', off)
    ).

% Puts each goal of a body in a box. A cut becomes Cut, unless it is local to a condition.
'$trace_body'(Goal, _, Depth, '$trace_call'(Goal, Depth)) :- var(Goal), !.
'$trace_body'(true, _, _, true) :- !.
'$trace_body'(!, Cut, _, Cut) :- !.
'$trace_body'(_:Goal, Cut, Depth, Traced) :- !, '$trace_body'(Goal, Cut, Depth, Traced).
'$trace_body'(\+ Goal, _, Depth, \+ Traced) :- !, '$trace_body'(Goal, !, Depth, Traced).
'$trace_body'(Goal, Cut, Depth, Traced) :-
    Goal =.. [Name, Left, Right],
    memberchk(Name-LeftCut, [(',')-Cut, (;)-Cut, ('|')-Cut, (->)-(!), (*->)-(!)]), !,
    Traced =.. [Name, TracedLeft, TracedRight],
    '$trace_body'(Left, LeftCut, Depth, TracedLeft),
    '$trace_body'(Right, Cut, Depth, TracedRight).
'$trace_body'(Goal, _, Depth, '$trace_box'(Goal, Depth)).

'$trace_call'(Goal, Depth) :-
    must_be(callable, Goal),
    '$trace_body'(Goal, !, Depth, Traced),
    call(Traced).

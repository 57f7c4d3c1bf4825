% The tracer: an interpreter that shows the ports of Byrd's box model.
%
% The machine hands it each goal that is to be shown while '$trace_depth' is not off. That variable
% is off inside the tracer, and holds the depth while a builtin runs, so that the goals which
% findall/3 or maplist/2 calls are shown too.

%! trace is det.
%  Shows the Call, Exit, Redo and Fail of each later goal. At a terminal it waits for a key at each:
%  s skips the inside of the goal, l leaps to a spy point, n stops, a aborts, and any other goes on.
trace :- '$debug_mode'(_, trace).

%! notrace is det.
%  Stops tracing. Spy points are still shown.
notrace :-
    (   '$spy_points'(Points, Points), Points \== [], '$debug_mode'(Mode, Mode), Mode \== off
    ->  debug
    ;   nodebug
    ).

%! debug is det.
%  Shows the ports of the predicates that have spy points, and of no others.
debug :- '$debug_mode'(_, debug).

%! nodebug is det.
%  Shows no more ports. The spy points stay, for debug/0.
nodebug :- '$debug_mode'(_, off).

%! tracing is semidet.
%  Every goal is shown.
tracing :- '$debug_mode'(Mode, Mode), Mode == trace.

%! debugging is det.
%  Writes what the tracer shows, and its spy points.
debugging :-
    '$debug_mode'(Mode, Mode),
    '$spy_points'(Points, Points),
    print_message(informational, format("The mode is ~w, and the spy points are ~q", [Mode, Points])).

%! spy(+Predicates) is det.
%  Shows the ports of a Name, a Name/Arity or a list of them, also while a learner calls them.
spy(Predicates) :-
    flatten([Predicates], New),
    '$spy_points'(Old, Old),
    append(Old, New, All),
    '$spy_points'(_, All),
    '$warn_of_undefined'(New),
    ( tracing -> true ; debug ).

'$warn_of_undefined'([]).
'$warn_of_undefined'([Point|Points]) :-
    (   (   Point = Name/Arity
        ->  functor(Head, Name, Arity), predicate_property(Head, defined)
        ;   current_predicate(Point/_)
        )
    ->  true
    ;   print_message(warning, format("~q has a spy point, but no clauses yet", [Point]))
    ),
    '$warn_of_undefined'(Points).

%! nospy(+Predicates) is det.
%  Removes their spy points.
nospy(Predicates) :-
    flatten([Predicates], Gone),
    '$spy_points'(Old, Old),
    '$points_left'(Old, Gone, Left),
    '$spy_points'(_, Left).

'$points_left'([], _, []).
'$points_left'([Point|Points], Gone, Left) :-
    (   member(Named, Gone),
        \+ \+ ( Named = Point ; Point = Named/_ ; Named = Point/_ )
    ->  Left = Others
    ;   Left = [Point|Others]
    ),
    '$points_left'(Points, Gone, Others).

%! nospyall is det.
%  Removes every spy point.
nospyall :- '$spy_points'(_, []).

%! leash(+Ports) is det.
%  Chooses where the tracer waits for a key: at call, exit, redo, fail, exception, a list of them,
%  all or none. +Ports adds to those, and -Ports takes from them.
leash(Ports) :-
    '$unleashed'(Old, Old),
    '$ports'(all, All),
    (   is_list(Ports), Ports = [First|_], compound(First)
    ->  maplist('$leash', Ports)
    ;   nonvar(Ports), Ports = +Added
    ->  '$ports'(Added, Named), subtract(Old, Named, New), '$unleashed'(_, New)
    ;   nonvar(Ports), Ports = -Taken
    ->  '$ports'(Taken, Named), union(Old, Named, New), '$unleashed'(_, New)
    ;   '$ports'(Ports, Named), subtract(All, Named, New), '$unleashed'(_, New)
    ).

'$leash'(Ports) :- leash(Ports).

'$ports'(Ports, Named) :-
    must_be(ground, Ports),
    All = [call, exit, redo, fail, exception],
    (   memberchk(Ports-Named, [ all-All, full-All, tight-[call, redo, fail, exception],
                                 half-[call, redo], loose-[call], none-[], off-[] ])
    ->  true
    ;   flatten([Ports], Named), subset(Named, All)
    ->  true
    ;   domain_error(port, Ports)
    ).

'$trace'(Goal, Levels) :-
    ( nb_current('$trace_depth', Depth) -> true ; Depth = 1 ),
    b_setval('$trace_depth', off),
    (   Levels == unbounded
    ->  '$trace_call'(Goal, Depth)
    ;   '$trace_box'(Goal, Depth, Levels)
    ),
    b_setval('$trace_depth', Depth).

'$trace_box'(Goal, _, unbounded) :-
    (   '$debug_mode'(Mode, Mode), Mode == off
    ;   memberchk(Goal, [trace, notrace, debug, nodebug])
    ),
    !,
    call(Goal).
'$trace_box'(Goal, Depth, Levels) :-
    '$trace_port'(call, Depth, Goal, Action),
    (   '$height'(Before),
        catch('$trace_inside'(Action, Goal, Depth, Levels), Ball,
              '$trace_exception'(Ball, Goal, Depth)),
        '$height'(After),
        (   After == Before
        ->  !
        ;   ( true ; '$trace_port'(redo, Depth, Goal, _), fail )
        ),
        '$trace_port'(exit, Depth, Goal, _)
    ;   '$trace_port'(fail, Depth, Goal, _),
        fail
    ).

'$trace_exception'(Ball, Goal, Depth) :-
    '$trace_port'(exception, Depth, Goal, _),
    throw(Ball).

% Under a bound on depth the machine runs the clauses, since only it counts levels exactly.
'$trace_inside'(skip, Goal, _, Levels) :- '$call_within'(Levels, Goal).
'$trace_inside'(creep, Goal, Depth, Levels) :-
    Inner is Depth + 1,
    (   predicate_property(Goal, number_of_clauses(_)),
        \+ predicate_property(Goal, tabled)
    ->  (   Levels == unbounded
        ->  '$height'(Height),
            clause(Goal, Body),
            '$trace_body'(Body, '$cut_to'(Height), Inner, Traced),
            call(Traced)
        ;   '$call_watched'('$call_clauses'(Goal), Inner, Levels)
        )
    ;   '$call_watched'('$call_untraced'(Goal), Inner, Levels)
    ).

'$call_watched'(Goal, Depth, Levels) :-
    b_setval('$trace_depth', Depth),
    '$call_within'(Levels, Goal),
    b_setval('$trace_depth', off).

'$call_within'(Levels, Goal) :-
    ( Levels == unbounded -> call(Goal) ; '$with_depth'(Levels, Goal) ).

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
'$trace_body'(Goal, _, Depth, '$trace_box'(Goal, Depth, unbounded)).

'$trace_call'(Goal, Depth) :-
    must_be(callable, Goal),
    '$trace_body'(Goal, !, Depth, Traced),
    call(Traced).

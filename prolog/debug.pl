% Timing goals, and messages that are written only while their topic is on.

:- meta_predicate time(0).
:- dynamic '$debugging'/1.

%! time(:Goal) is nondet.
%  Calls Goal, and writes the inferences and the time so far whenever it ends.
time(Goal) :-
    '$usage'(Start),
    (   catch(Goal, Ball, ( '$write_usage'(Start), throw(Ball) ))
    *-> '$write_usage'(Start)
    ;   '$write_usage'(Start),
        fail
    ).

%! statistics is det.
%  Writes the inferences and the time since the start.
statistics :- statistics(epoch, Start), '$write_usage'(usage(0, 0, Start)).

'$usage'(usage(Inferences, Cpu, Wall)) :-
    statistics(cputime, Cpu),
    get_time(Wall),
    statistics(inferences, Inferences).

'$write_usage'(usage(Inferences0, Cpu0, Wall0)) :-
    '$usage'(usage(Inferences, Cpu, Wall)),
    format(user_error, "% ~D inferences, ~3f CPU in ~3f seconds~n",
           [Inferences - Inferences0, Cpu - Cpu0, Wall - Wall0]).

%! debug(+Topic) is det.
%  Turns on the messages of debug/3 whose topic unifies with Topic.
debug(Topic) :- assertz('$debugging'(Topic)).

%! nodebug(+Topic) is det.
%  Turns them off.
nodebug(Topic) :- retractall('$debugging'(Topic)).

%! debugging(+Topic) is semidet.
%  The topic is on.
debugging(Topic) :- '$debugging'(Topic), !.

%! debug(+Topic, +Format, +Arguments) is det.
%  Writes a line on standard error, as format/2 would, if the topic is on.
debug(Topic, Format, Arguments) :-
    ( debugging(Topic) -> print_message(debug, format(Format, Arguments)) ; true ).

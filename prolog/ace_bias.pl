% What the goals inside an ACE bias may call. A user's own definition wins.

%!  threshold(+Goal, +Variables, -Threshold) is nondet.
%   Each threshold that discretisation found for the variables of the goal.
threshold(Goal, Variables, Threshold) :-
    discretized(Goal, Variables, Thresholds),
    member(Threshold, Thresholds).

%!  discretized(+Goal, +Variables, -Thresholds) is semidet.
%   All of them. Unification would confuse two arguments of one predicate.
discretized(Goal, Variables, Thresholds) :-
    '$discretized'(Declared, Thresholds),
    subsumes_term(Declared, Goal-Variables),
    !.
discretized(_, _, _) :-
    throw(error(learning_error("no to_be_discretized has this goal and these variables"), _)).

%!  occurs(?Literal) is nondet.
occurs(Literal) :-
    b_getval('$query', Literals),
    member(Literal, Literals).

%!  not_occurs(?Literal) is semidet.
not_occurs(Literal) :-
    \+ occurs(Literal).

%!  user(-Query, :Goal) is nondet.
%   Goal holds, where Query is the query as a conjunction.
user(Query, Goal) :-
    b_getval('$query', Literals),
    '$conjunction'(Literals, Query),
    call(Goal).

'$conjunction'([], true).
'$conjunction'([Last], Last) :- !.
'$conjunction'([First|Rest], (First, Others)) :- '$conjunction'(Rest, Others).

% Progol's own predicates. A task gets those that it uses and does not define.

any(_).

constant(X) :- atomic(X).

int(X) :- integer(X).

nat(X) :- integer(X), X >= 0.

otherwise.

element(X, List) :- lists:member(X, List).

in(Goal, Goals) :-
    (   nonvar(Goals), Goals = (First, Others)
    ->  ( Goal = First ; in(Goal, Others) )
    ;   Goal = Goals
    ).

uniform(X, Low, High) :-
    (   var(X)
    ->  X is Low + random_float * (High - Low)
    ;   number(X), Low =< X, X =< High
    ).

normal(X, Mean, Deviation) :-
    (   var(X)
    ->  X is Mean + Deviation * sqrt(-2 * log(random_float)) * cos(2 * pi * random_float)
    ;   number(X)
    ).

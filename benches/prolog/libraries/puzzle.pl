% Breadth-first search of the eight puzzle, with the states seen in the database.
:- dynamic seen/1.

run(Count) :- Start = b(0, 1, 2, 3, 4, 5, 6, 7, 8), assertz(seen(Start)), levels(18, [Start], Count).

levels(0, States, Count) :- !, length(States, Count).
levels(N, States, Count) :-
    findall(Next, ( member(S, States), move(S, Next), \+ seen(Next), assertz(seen(Next)) ), New),
    M is N - 1,
    levels(M, New, Count).

move(Board, Next) :-
    arg(Gap, Board, 0), !,
    ( adjacent(Gap, Other) ; adjacent(Other, Gap) ),
    arg(Other, Board, Tile),
    duplicate_term(Board, Next),
    setarg(Gap, Next, Tile),
    setarg(Other, Next, 0).

adjacent(A, B) :- member(A-B, [1-2, 2-3, 4-5, 5-6, 7-8, 8-9, 1-4, 2-5, 3-6, 4-7, 5-8, 6-9]).

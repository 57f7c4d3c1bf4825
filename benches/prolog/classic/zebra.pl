% The zebra puzzle, searched exhaustively.
run(Owner) :- ( between(1, 200, _), street(_), fail ; street(S), in(h(_, Owner, zebra, _, _), S) ).

street(S) :-
    S = [_, _, _, _, _],
    in(h(red, english, _, _, _), S), in(h(_, spanish, dog, _, _), S),
    in(h(green, _, _, coffee, _), S), in(h(_, ukrainian, _, tea, _), S),
    before(h(ivory, _, _, _, _), h(green, _, _, _, _), S),
    in(h(_, _, snails, _, gold), S), in(h(yellow, _, _, _, kools), S),
    S = [h(_, norwegian, _, _, _), _, h(_, _, _, milk, _), _, _],
    beside(h(_, _, _, _, chesterfield), h(_, _, fox, _, _), S),
    beside(h(_, _, _, _, kools), h(_, _, horse, _, _), S),
    in(h(_, _, _, juice, lucky), S), in(h(_, japanese, _, _, parliament), S),
    beside(h(_, norwegian, _, _, _), h(blue, _, _, _, _), S).

in(X, [X|_]).
in(X, [_|Xs]) :- in(X, Xs).

before(A, B, [A, B|_]).
before(A, B, [_|Xs]) :- before(A, B, Xs).

beside(A, B, S) :- before(A, B, S) ; before(B, A, S).

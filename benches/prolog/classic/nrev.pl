% Naive reverse of 30 elements.
run(Last) :- numlist(1, 30, List), ( between(1, 50000, _), nrev(List, _), fail ; nrev(List, [Last|_]) ).

nrev([], []).
nrev([X|Xs], Reversed) :- nrev(Xs, Front), join(Front, [X], Reversed).

join([], Ys, Ys).
join([X|Xs], Ys, [X|Zs]) :- join(Xs, Ys, Zs).

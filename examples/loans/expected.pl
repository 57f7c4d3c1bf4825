loan(A,[refuse]) :- account(A,B,card,C),missed(B), !.
loan(A,[review]) :- aggregate(count,account(A,B,C,D),B,E),E>2, !.
loan(A,[approve]).

three_legs(A,B) :- inv1(A,C), inv1(C,D), inv1(D,B).
inv1(A,B) :- bus(A,B).
inv1(A,B) :- train(A,B).

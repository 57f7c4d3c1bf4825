grandmother(A,B) :- parent(A,C), parent(C,B), female(A).

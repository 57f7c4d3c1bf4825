final(A,B) :- first(A,B), rest(A,C), empty(C).
final(A,B) :- rest(A,C), final(C,B).

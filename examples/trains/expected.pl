express(A) :- has_wagon(A,B), cooled(B), light(B).
express(A) :- has_wagon(A,B), cargo(B,mail).

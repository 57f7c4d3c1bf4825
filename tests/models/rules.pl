% Learnt by Hornbeam. Load it after the background knowledge.
hornbeam_model([
   format(1),
   kind(rules),
   task('shop.b'),
   depth(12)]).

loyal(A) :-
   order(A,tea,B), large(B).
loyal(rae).
loyal(A) :-
   order(A,rye,B), order(A,jam,B).

% The training examples in each rule or leaf. If a clause is changed, they are counted again.
hornbeam_counts([[8,0],[1,0],[3,0],[0,12]]).
hornbeam_end('9d1d69fb9936ef1b').

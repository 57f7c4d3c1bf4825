% Learnt by Hornbeam. Load it after the background knowledge.
hornbeam_model([
   format(1),
   kind(tree),
   task('spending.s'),
   target('$example'(input,label)),
   notation(models)]).

:- dynamic((order)/2).
:- dynamic((spent)/1).

class([125.0]) :-
   large_order(_), order(jam,_), large_order(tea), !.
class([76.25]) :-
   large_order(_), order(jam,_), !.
class([60.0]) :-
   large_order(_), !.
class([18.333333333333336]).

% The training examples in each rule or leaf. If a clause is changed, they are counted again.
hornbeam_counts([[2,800],[4,1168.75],[3,0],[3,266.66666666666663]]).
hornbeam_end('07ad9e8e1290947d').

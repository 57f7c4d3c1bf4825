% Learnt by Hornbeam. Load it after the background knowledge.
hornbeam_model([
   format(1),
   kind(list),
   task('grades.s'),
   target(grade(input,label)),
   notation(key),
   classes([gold,plain,silver]),
   m_estimate(laplace)]).

grade(A,[gold]) :-
   order(A,tea,B), large(B), !.
grade(A,[silver]) :-
   aggregate(count,order(A,_,B),B,C), C>2, order(A,rye,_), !.
grade(_,[plain]).

% aggregate(+Function, :Query, ?Of, -Result): ACE's aggregates. Of no answers, only counts and sums have a value.
aggregate(Function, Query, Of, Result) :-
    findall(Of, Query, Values),
    aggregate_values(Function, Values, Value),
    Result = Value.

% Saved models hold these clauses, so they call only what every Prolog has.
aggregate_values(count, Values, Count) :- aggregate_count(Values, 0, Count).
aggregate_values(count_dist, Values, Count) :- sort(Values, Distinct), aggregate_count(Distinct, 0, Count).
aggregate_values(sum, Values, Sum) :- aggregate_sum(Values, 0, Sum).
aggregate_values(min, [First|Rest], Least) :- aggregate_min(Rest, First, Least).
aggregate_values(max, [First|Rest], Greatest) :- aggregate_max(Rest, First, Greatest).
aggregate_values(avg, [First|Rest], Mean) :-
    aggregate_sum([First|Rest], 0, Sum),
    aggregate_count(Rest, 1, Count),
    Mean is Sum / float(Count).
aggregate_values(mode, Values, Commonest) :-
    aggregate_pairs(Values, Pairs),
    keysort(Pairs, [First-_|Sorted]),
    aggregate_runs(Sorted, First, -1, Runs),
    keysort(Runs, [_-Commonest|_]).

aggregate_count([], Count, Count).
aggregate_count([_|Rest], Before, Count) :- After is Before + 1, aggregate_count(Rest, After, Count).

aggregate_sum([], Sum, Sum).
aggregate_sum([Next|Rest], Before, Sum) :- After is Before + Next, aggregate_sum(Rest, After, Sum).

aggregate_min([], Least, Least).
aggregate_min([Next|Rest], Before, Least) :- After is min(Before, Next), aggregate_min(Rest, After, Least).

aggregate_max([], Greatest, Greatest).
aggregate_max([Next|Rest], Before, Greatest) :- After is max(Before, Next), aggregate_max(Rest, After, Greatest).

aggregate_pairs([], []).
aggregate_pairs([Value|Values], [Value-1|Pairs]) :- aggregate_pairs(Values, Pairs).

% Each value after its count, which is negative so that the commonest sorts first.
aggregate_runs([], Value, Count, [Count-Value]).
aggregate_runs([Next-_|Rest], Value, Count, Runs) :-
    (   Next == Value
    ->  More is Count - 1, aggregate_runs(Rest, Value, More, Runs)
    ;   Runs = [Count-Value|Later], aggregate_runs(Rest, Next, -1, Later)
    ).

% The training examples in each rule or leaf. If a clause is changed, they are counted again.
hornbeam_counts([[8,8,0,0],[3,0,0,3],[13,0,12,1]]).
hornbeam_end('6022d0a611f195d3').

% aggregate(+Function, :Query, ?Of, -Result): ACE's aggregates. Of no answers, only counts and sums have a value.
aggregate(Function, Query, Of, Result) :-
    findall(Of, Query, Values),
    aggregate_values(Function, Values, Value),
    Result = Value.

aggregate_values(count, Values, Count) :- length(Values, Count).
aggregate_values(count_dist, Values, Count) :- sort(Values, Distinct), length(Distinct, Count).
aggregate_values(sum, Values, Sum) :- sum_list(Values, Sum).
aggregate_values(min, [First|Rest], Least) :- min_list([First|Rest], Least).
aggregate_values(max, [First|Rest], Greatest) :- max_list([First|Rest], Greatest).
aggregate_values(avg, [First|Rest], Mean) :-
    sum_list([First|Rest], Sum),
    length([First|Rest], Count),
    Mean is Sum / float(Count).
aggregate_values(mode, Values, Commonest) :-
    msort(Values, Sorted),
    clumped(Sorted, Counts),
    sort(2, @>=, Counts, [Commonest-_|_]).

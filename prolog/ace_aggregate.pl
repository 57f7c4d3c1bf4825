% aggregate(+Function, :Query, ?Of, -Result): ACE's aggregates. Of no answers, only counts and sums have a value.
aggregate(Function, Query, Of, Result) :-
    findall(Of, Query, Values),
    aggregate_values(Function, Values, Value),
    Result = Value.

% Saved models hold these clauses, so they call only what every Prolog has.
aggregate_values(count, Values, Count) :- aggregate_count(Values, 0, Count).
aggregate_values(count_dist, Values, Count) :- sort(Values, Distinct), aggregate_count(Distinct, 0, Count).
aggregate_values(sum, Values, Sum) :-
    aggregate_units(Values, Units, Scale),
    ( Scale == 1 -> Sum = Units ; Sum is float(Units) / Scale ).
aggregate_values(min, [First|Rest], Least) :- aggregate_min(Rest, First, Least).
aggregate_values(max, [First|Rest], Greatest) :- aggregate_max(Rest, First, Greatest).
aggregate_values(avg, [First|Rest], Mean) :-
    aggregate_units([First|Rest], Units, Scale),
    aggregate_count(Rest, 1, Count),
    Mean is float(Units) / (float(Count) * Scale).
aggregate_values(least(Count), Values, Limit) :-
    aggregate_pairs(Values, Pairs),
    keysort(Pairs, [First-_|Sorted]),
    aggregate_nth(Sorted, Count, First, Limit).
aggregate_values(mode, Values, Commonest) :-
    aggregate_pairs(Values, Pairs),
    keysort(Pairs, [First-_|Sorted]),
    aggregate_runs(Sorted, First, -1, Runs),
    keysort(Runs, [_-Commonest|_]).

aggregate_count([], Count, Count).
aggregate_count([_|Rest], Before, Count) :- After is Before + 1, aggregate_count(Rest, After, Count).

% The sum is Units / Scale. A unit is 1 for whole numbers, and else the 15th digit of the largest.
% Units add up exactly, so the order of the values does not matter, and 0.1 + 0.2 - 0.3 is 0.
aggregate_units(Values, Units, Scale) :-
    aggregate_sizes(Values, 1.0e-280, Largest, 0, Fractions),
    Places is 14 - floor((log(Largest) - log(0.9999999999995)) / log(10)),
    (   Fractions =:= 0, Places >= 0
    ->  Scale is 1 + Fractions
    ;   number_codes(Places, Codes), number_codes(Scale, [0'1, 0'., 0'0, 0'e|Codes])
    ),
    aggregate_scaled(Values, Scale, Scaled),
    aggregate_sum(Scaled, 0, Units).

aggregate_sizes([], Largest, Largest, Fractions, Fractions).
aggregate_sizes([Next|Rest], Large, Largest, Before, Fractions) :-
    Larger is max(Large, abs(float(Next))),
    After is Before + abs(Next - truncate(float(Next))),
    aggregate_sizes(Rest, Larger, Largest, After, Fractions).

aggregate_scaled([], _, []).
aggregate_scaled([Next|Rest], Scale, [Units|Scaled]) :-
    Units is truncate(Next * Scale + sign(Next) * 0.5),
    aggregate_scaled(Rest, Scale, Scaled).

aggregate_sum([], Sum, Sum).
aggregate_sum([Next|Rest], Before, Sum) :- After is Before + Next, aggregate_sum(Rest, After, Sum).

aggregate_min([], Least, Least).
aggregate_min([Next|Rest], Before, Least) :- After is min(Before, Next), aggregate_min(Rest, After, Least).

aggregate_max([], Greatest, Greatest).
aggregate_max([Next|Rest], Before, Greatest) :- After is max(Before, Next), aggregate_max(Rest, After, Greatest).

% The greatest of the least Count values, however few there are.
aggregate_nth(Rest, Count, Value, Limit) :-
    (   Count > 1, Rest = [Next-_|Later]
    ->  Left is Count - 1, aggregate_nth(Later, Left, Next, Limit)
    ;   Limit = Value
    ).

aggregate_pairs([], []).
aggregate_pairs([Value|Values], [Value-1|Pairs]) :- aggregate_pairs(Values, Pairs).

% Each value after its count, which is negative so that the commonest sorts first.
aggregate_runs([], Value, Count, [Count-Value]).
aggregate_runs([Next-_|Rest], Value, Count, Runs) :-
    (   Next == Value
    ->  More is Count - 1, aggregate_runs(Rest, Value, More, Runs)
    ;   Runs = [Count-Value|Later], aggregate_runs(Rest, Next, -1, Later)
    ).

% Learnt by Hornbeam. Load it after the background knowledge.
hornbeam_model([
   format(1),
   kind(weighted),
   task('k.b'),
   target(customers_y(input)),
   notation(bare),
   classes([pos,neg]),
   trees(1),
   base([-0.3892713785360254,0.0]),
   link(softmax),
   schema(column(customers,id,identifier)),
   schema(column(customers,y,category([no,yes]))),
   schema(key(customers,[id])),
   schema(column(orders,id,identifier)),
   schema(column(orders,amount,number(point,plain),orders_amount)),
   schema(key(orders,[])),
   schema(join(orders,[id],customers,[id],orders_customers,customers_orders_count)),
   schema(target(customers,y,customers_y,[yes,no]))]).

customers_y(A) :-
   hornbeam_prediction([A],[pos]).
hornbeam_tree(1,[A],[0.7785427570720508,0.0]) :-
   aggregate(avg,(orders_customers(B,A),orders_amount(B,C)),C,D), D>=0.2, !.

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

% hornbeam_prediction(+Inputs, ?Prediction): a list of the class, or of the numbers.
hornbeam_prediction(Inputs, Prediction) :-
    hornbeam_values(Inputs, Values),
    (   hornbeam_option(classes(Classes))
    ->  hornbeam_class(Classes, Values, Class),
        Prediction = [Class]
    ;   Prediction = Values
    ).

% hornbeam_values(+Inputs, -Values): the probability of each class, or the numbers.
hornbeam_values(Inputs, Values) :-
    hornbeam_option(trees(Last)),
    hornbeam_option(base(Base)),
    hornbeam_scores(1, Last, Inputs, Base, Scores),
    (   hornbeam_option(link(softmax))
    ->  hornbeam_greatest(Scores, Scores, Most, _),
        hornbeam_softmax(Scores, Most, 0.0, _, Values)
    ;   Values = Scores
    ).

hornbeam_scores(Tree, Last, Inputs, Before, Scores) :-
    (   Tree > Last
    ->  Scores = Before
    ;   (   hornbeam_tree(Tree, Inputs, Leaf)
        ->  hornbeam_add(Before, Leaf, After)
        ;   After = Before
        ),
        Next is Tree + 1,
        hornbeam_scores(Next, Last, Inputs, After, Scores)
    ).

hornbeam_add([], [], []).
hornbeam_add([A|As], [B|Bs], [Sum|Sums]) :- Sum is A + B, hornbeam_add(As, Bs, Sums).

hornbeam_softmax([], _, Total, Total, []).
hornbeam_softmax([Score|Scores], Most, Before, Total, [Share|Shares]) :-
    Weight is exp(Score - Most),
    After is Before + Weight,
    hornbeam_softmax(Scores, Most, After, Total, Shares),
    Share is Weight / Total.

hornbeam_class([A, B], [OfA, OfB], Class) :-
    hornbeam_option(cutoff(Named, Least)),
    !,
    (   Named == A
    ->  ( OfA >= Least -> Class = A ; Class = B )
    ;   ( OfB >= Least -> Class = B ; Class = A )
    ).
hornbeam_class(Classes, Probabilities, Class) :- hornbeam_greatest(Probabilities, Classes, _, Class).

% Of values that tie, the later one wins.
hornbeam_greatest([Value|Values], [Name|Names], Most, Best) :-
    (   hornbeam_greatest(Values, Names, Later, Other), Later >= Value
    ->  Most = Later, Best = Other
    ;   Most = Value, Best = Name
    ).

hornbeam_option(Option) :- hornbeam_model(Options), hornbeam_among(Options, Option), !.

hornbeam_among([Option|_], Option).
hornbeam_among([_|Options], Option) :- hornbeam_among(Options, Option).

% The training examples in each rule or leaf. If a clause is changed, they are counted again.
hornbeam_counts([[30],[30]]).
hornbeam_end('c67497faa8462619').

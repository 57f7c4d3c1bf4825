% Learnt by Hornbeam. Load it after the background knowledge.
hornbeam_model([
   format(1),
   kind(boost),
   task('spending.s'),
   target('$example'(input,label)),
   notation(models),
   trees(3),
   base([65.83333333333333]),
   link(identity)]).

:- dynamic((order)/2).
:- dynamic((spent)/1).

class([A]) :-
   hornbeam_prediction([],[A]).
hornbeam_tree(1,[],[2.4444444444444446]) :-
   large_order(tea), !.
hornbeam_tree(1,[],[-2.966666666666667]).
hornbeam_tree(2,[],[2.1709259259259266]) :-
   large_order(jam), !.
hornbeam_tree(2,[],[0.5041666666666672]) :-
   large_order(_), !.
hornbeam_tree(2,[],[-3.3399999999999994]).
hornbeam_tree(3,[],[0.9974938271604942]) :-
   large_order(jam), !.
hornbeam_tree(3,[],[-2.6472388888888885]).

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
hornbeam_counts([[2],[4]]).
hornbeam_counts([[5],[3],[3]]).
hornbeam_counts([[2],[4]]).
hornbeam_end('33524da4d76e3862').

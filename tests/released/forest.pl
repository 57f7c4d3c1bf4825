% Learnt by Hornbeam. Load it after the background knowledge.
hornbeam_model([
   format(1),
   kind(forest),
   task('club.b'),
   target(members_stays(input)),
   notation(bare),
   classes([pos,neg]),
   trees(6),
   base([0.0,0.0]),
   link(identity),
   schema(column(members,id,identifier)),
   schema(column(members,joined,date(dmy,plain),members_joined)),
   schema(column(members,born,date(dmy,formatted),members_born)),
   schema(column(members,stays,category([no,yes]))),
   schema(key(members,[id])),
   schema(column(visits,member_id,identifier)),
   schema(column(visits,seen,date(any,plain),visits_seen)),
   schema(key(visits,[])),
   schema(join(visits,[member_id],members,[id],visits_member,members_visits_count)),
   schema(target(members,stays,members_stays,[yes,no]))]).

members_stays(A) :-
   hornbeam_prediction([A],[pos]).
hornbeam_tree(1,[A],[0.0,0.16666666666666666]) :-
   is_recent(A), (visits_member(B,A),visits_seen(B,C),gteq(C,20220301.1523)), !.
hornbeam_tree(1,[A],[0.16666666666666666,0.0]) :-
   is_recent(A), !.
hornbeam_tree(1,[A],[0.1111111111111111,0.05555555555555555]) :-
   (members_born(A,B),gteq(B,20680218)), !.
hornbeam_tree(1,[_],[0.0,0.16666666666666666]).
hornbeam_tree(2,[A],[0.16666666666666666,0.0]) :-
   (members_joined(A,B),lteq(B,20210613)), is_recent(A), (members_joined(A,C),lteq(C,20210611)), !.
hornbeam_tree(2,[A],[0.0,0.16666666666666666]) :-
   (members_joined(A,B),lteq(B,20210613)), is_recent(A), !.
hornbeam_tree(2,[A],[0.0,0.16666666666666666]) :-
   (members_joined(A,B),lteq(B,20210613)), !.
hornbeam_tree(2,[_],[0.16666666666666666,0.0]).
hornbeam_tree(3,[A],[0.027777777777777776,0.1388888888888889]) :-
   (members_joined(A,B),lteq(B,20210612)), is_recent(A), !.
hornbeam_tree(3,[A],[0.0,0.16666666666666666]) :-
   (members_joined(A,B),lteq(B,20210612)), !.
hornbeam_tree(3,[A],[0.08333333333333333,0.08333333333333333]) :-
   (members_joined(A,B),gteq(B,20210619)), !.
hornbeam_tree(3,[_],[0.16666666666666666,0.0]).
hornbeam_tree(4,[A],[0.0,0.16666666666666666]) :-
   is_recent(A), (visits_member(B,A),visits_seen(B,C),gteq(C,20220301.1605)), !.
hornbeam_tree(4,[A],[0.16666666666666666,0.0]) :-
   is_recent(A), !.
hornbeam_tree(4,[_],[0.0,0.16666666666666666]).
hornbeam_tree(5,[A],[0.16666666666666666,0.0]) :-
   (members_joined(A,B),gteq(B,20210607)), (visits_member(C,A),visits_seen(C,D),lteq(D,20220301.1309)), is_recent(A), !.
hornbeam_tree(5,[A],[0.0,0.16666666666666666]) :-
   (members_joined(A,B),gteq(B,20210607)), (visits_member(C,A),visits_seen(C,D),lteq(D,20220301.1309)), !.
hornbeam_tree(5,[A],[0.0,0.16666666666666666]) :-
   (members_joined(A,B),gteq(B,20210607)), !.
hornbeam_tree(5,[_],[0.0,0.16666666666666666]).
hornbeam_tree(6,[A],[0.041666666666666664,0.125]) :-
   (members_joined(A,B),gteq(B,20210614)), (members_joined(A,C),gteq(C,20210618)), !.
hornbeam_tree(6,[A],[0.16666666666666666,0.0]) :-
   (members_joined(A,B),gteq(B,20210614)), !.
hornbeam_tree(6,[A],[0.0,0.16666666666666666]) :-
   (visits_member(B,A),visits_seen(B,C),gteq(C,20220301.1112)), (members_born(A,D),lteq(D,20671118)), !.
hornbeam_tree(6,[A],[0.08333333333333333,0.08333333333333333]) :-
   (visits_member(B,A),visits_seen(B,C),gteq(C,20220301.1112)), !.
hornbeam_tree(6,[_],[0.125,0.041666666666666664]).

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
hornbeam_counts([[2],[9],[2],[13]]).
hornbeam_counts([[2],[2],[15],[5]]).
hornbeam_counts([[3],[16],[2],[3]]).
hornbeam_counts([[2],[6],[13]]).
hornbeam_counts([[8],[4],[6],[8]]).
hornbeam_counts([[2],[6],[11],[2],[3]]).
hornbeam_end('5d1827f8bcf7f8c5').

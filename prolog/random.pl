% Random numbers. Every run draws the same sequence unless it sets a seed.

%! set_random(+Option) is det.
%  Option is seed(Integer), or seed(random) to take a seed from the clock.
set_random(Option) :-
    must_be(ground, Option),
    (   Option == seed(random)
    ->  get_time(Now),
        Seed is integer(Now * 1.0e6)
    ;   Option = seed(Term)
    ->  ( integer(Term) -> Seed = Term ; term_hash(Term, Seed) )
    ;   domain_error(random_option, Option)
    ),
    '$seed'(Seed).

%! setrand(+State) is det.
%  Takes a seed from any ground term.
setrand(State) :- set_random(seed(State)).

%! random(-Float) is det.
%  Float is between 0 and 1.
random(Float) :- Float is random_float.

%! random(+Low, +High, -Number) is semidet.
%  Number is at least Low and below High. It is an integer if both are.
random(Low, High, Number) :-
    (   integer(Low), integer(High)
    ->  Low < High,
        Number is Low + random(High - Low)
    ;   Number is Low + (High - Low) * random_float
    ).

%! random_between(+Low, +High, -Integer) is semidet.
%  Integer is from Low to High.
random_between(Low, High, Integer) :-
    Low =< High,
    Integer is Low + random(High - Low + 1).

%! maybe is semidet.
%  Succeeds half of the time.
maybe :- random(2) =:= 0.

%! maybe(+Probability) is semidet.
%  Succeeds with this probability.
maybe(Probability) :- random_float < Probability.

%! random_member(-Element, +List) is semidet.
%  Element is drawn from List.
random_member(Element, List) :- random_select(Element, List, _).

%! random_select(-Element, +List, -Rest) is semidet.
%  Element is drawn from List, which leaves Rest.
random_select(Element, List, Rest) :-
    must_be(list, List),
    length(List, Length),
    random_between(1, Length, Index),
    nth1(Index, List, Element, Rest).

%! randseq(+Count, +High, -List) is semidet.
%  List has Count different integers from 1 to High, in random order.
randseq(Count, High, List) :-
    randset(Count, High, Set),
    random_permutation(Set, List).

%! randset(+Count, +High, -Set) is semidet.
%  Set has Count different integers from 1 to High, in order.
randset(Count, High, Set) :-
    must_be(nonneg, Count),
    Count =< High,
    From is High - Count + 1,
    empty_assoc(None),
    '$draw_set'(From, High, None, Drawn),
    assoc_to_keys(Drawn, Set).

% Floyd's algorithm.
'$draw_set'(Bound, High, Drawn0, Drawn) :-
    (   Bound > High
    ->  Drawn = Drawn0
    ;   random_between(1, Bound, Draw),
        ( get_assoc(Draw, Drawn0, _) -> New = Bound ; New = Draw ),
        put_assoc(New, Drawn0, true, Drawn1),
        Next is Bound + 1,
        '$draw_set'(Next, High, Drawn1, Drawn)
    ).

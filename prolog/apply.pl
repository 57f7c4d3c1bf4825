% Applying a goal to the elements of lists, and lambda expressions.

:- meta_predicate
    maplist(1, ?), maplist(2, ?, ?), maplist(3, ?, ?, ?), maplist(4, ?, ?, ?, ?),
    maplist(5, ?, ?, ?, ?, ?), include(1, +, -), exclude(1, +, -), partition(1, +, -, -),
    partition(2, +, -, -, -), convlist(2, +, -), foldl(3, +, +, -), foldl(4, +, +, +, -),
    foldl(5, +, +, +, +, -), scanl(3, +, +, -), predsort(3, +, -), max_member(2, -, +),
    min_member(2, -, +).

%! maplist(:Goal, ?List) is nondet.
%  Goal holds for each element. There are versions for up to five lists of one length.
maplist(Goal, As) :- '$maplist'(As, Goal).
maplist(Goal, As, Bs) :- '$maplist'(As, Bs, Goal).
maplist(Goal, As, Bs, Cs) :- '$maplist'(As, Bs, Cs, Goal).
maplist(Goal, As, Bs, Cs, Ds) :- '$maplist'(As, Bs, Cs, Ds, Goal).
maplist(Goal, As, Bs, Cs, Ds, Es) :- '$maplist'(As, Bs, Cs, Ds, Es, Goal).

'$maplist'([], _).
'$maplist'([A|As], Goal) :- call(Goal, A), '$maplist'(As, Goal).

'$maplist'([], [], _).
'$maplist'([A|As], [B|Bs], Goal) :- call(Goal, A, B), '$maplist'(As, Bs, Goal).

'$maplist'([], [], [], _).
'$maplist'([A|As], [B|Bs], [C|Cs], Goal) :- call(Goal, A, B, C), '$maplist'(As, Bs, Cs, Goal).

'$maplist'([], [], [], [], _).
'$maplist'([A|As], [B|Bs], [C|Cs], [D|Ds], Goal) :-
    call(Goal, A, B, C, D),
    '$maplist'(As, Bs, Cs, Ds, Goal).

'$maplist'([], [], [], [], [], _).
'$maplist'([A|As], [B|Bs], [C|Cs], [D|Ds], [E|Es], Goal) :-
    call(Goal, A, B, C, D, E),
    '$maplist'(As, Bs, Cs, Ds, Es, Goal).

%! include(:Goal, +List, -Included) is det.
%  Included has the elements for which Goal holds.
include(Goal, List, Included) :- '$partition'(List, Goal, Included, _).

%! exclude(:Goal, +List, -Excluded) is det.
%  Excluded has the elements for which Goal does not hold.
exclude(Goal, List, Excluded) :- '$partition'(List, Goal, _, Excluded).

%! partition(:Goal, +List, -Included, -Excluded) is det.
%  Does include/3 and exclude/3 at once.
partition(Goal, List, Included, Excluded) :- '$partition'(List, Goal, Included, Excluded).

'$partition'([], _, [], []).
'$partition'([Element|List], Goal, Included, Excluded) :-
    (   call(Goal, Element)
    ->  Included = [Element|In], '$partition'(List, Goal, In, Excluded)
    ;   Excluded = [Element|Out], '$partition'(List, Goal, Included, Out)
    ).

%! partition(:Goal, +List, -Less, -Equal, -Greater) is semidet.
%  Splits List by whether call(Goal, Element, Order) gives <, = or >.
partition(Goal, List, Less, Equal, Greater) :- '$partition'(List, Goal, Less, Equal, Greater).

'$partition'([], _, [], [], []).
'$partition'([Element|List], Goal, Less, Equal, Greater) :-
    call(Goal, Element, Order),
    (   Order == (<) -> Less = [Element|Rest], '$partition'(List, Goal, Rest, Equal, Greater)
    ;   Order == (=) -> Equal = [Element|Rest], '$partition'(List, Goal, Less, Rest, Greater)
    ;   Order == (>) -> Greater = [Element|Rest], '$partition'(List, Goal, Less, Equal, Rest)
    ;   must_be(oneof([<, =, >]), Order)
    ).

%! convlist(:Goal, +List, -Results) is det.
%  Like maplist/3, but skips the elements for which Goal fails.
convlist(Goal, List, Results) :- '$convlist'(List, Goal, Results).

'$convlist'([], _, []).
'$convlist'([Element|List], Goal, Results) :-
    ( call(Goal, Element, Result) -> Results = [Result|Rest] ; Results = Rest ),
    '$convlist'(List, Goal, Rest).

%! foldl(:Goal, +List, +First, -Last) is nondet.
%  Folds from the left with call(Goal, Element, Before, After). There are versions for up to
%  three lists of one length.
foldl(Goal, As, First, Last) :- '$foldl'(As, Goal, First, Last).
foldl(Goal, As, Bs, First, Last) :- '$foldl'(As, Bs, Goal, First, Last).
foldl(Goal, As, Bs, Cs, First, Last) :- '$foldl'(As, Bs, Cs, Goal, First, Last).

'$foldl'([], _, Last, Last).
'$foldl'([A|As], Goal, Before, Last) :-
    call(Goal, A, Before, After),
    '$foldl'(As, Goal, After, Last).

'$foldl'([], [], _, Last, Last).
'$foldl'([A|As], [B|Bs], Goal, Before, Last) :-
    call(Goal, A, B, Before, After),
    '$foldl'(As, Bs, Goal, After, Last).

'$foldl'([], [], [], _, Last, Last).
'$foldl'([A|As], [B|Bs], [C|Cs], Goal, Before, Last) :-
    call(Goal, A, B, C, Before, After),
    '$foldl'(As, Bs, Cs, Goal, After, Last).

%! scanl(:Goal, +List, +First, -Values) is nondet.
%  Like foldl/4, and Values has every value from First on.
scanl(Goal, List, First, [First|Values]) :- '$scanl'(List, Goal, First, Values).

'$scanl'([], _, _, []).
'$scanl'([Element|List], Goal, Before, [After|Values]) :-
    call(Goal, Element, Before, After),
    '$scanl'(List, Goal, After, Values).

%! max_member(:AtMost, -Max, +List) is semidet.
%  Max is the greatest of List, by an order such as @=<.
max_member(AtMost, Max, [First|Rest]) :- '$best_member'(Rest, AtMost, max, First, Max).

%! min_member(:AtMost, -Min, +List) is semidet.
%  Min is the least of List, by an order such as @=<.
min_member(AtMost, Min, [First|Rest]) :- '$best_member'(Rest, AtMost, min, First, Min).

'$best_member'([], _, _, Best, Best).
'$best_member'([Next|Rest], AtMost, End, Before, Best) :-
    (   ( End == max -> call(AtMost, Next, Before) ; call(AtMost, Before, Next) )
    ->  '$best_member'(Rest, AtMost, End, Before, Best)
    ;   '$best_member'(Rest, AtMost, End, Next, Best)
    ).

%! predsort(:Compare, +List, -Sorted) is semidet.
%  Sorts by call(Compare, Order, A, B), and keeps one of the elements whose Order is =.
predsort(Compare, List, Sorted) :-
    length(List, Length),
    '$merge_sort'(Length, Compare, List, _, Result), !,
    Sorted = Result.

'$merge_sort'(0, _, List, List, []) :- !.
'$merge_sort'(1, _, [Only|List], List, [Only]) :- !.
'$merge_sort'(Length, Compare, List, Unused, Sorted) :-
    Half is Length // 2,
    OtherHalf is Length - Half,
    '$merge_sort'(Half, Compare, List, Rest, Front),
    '$merge_sort'(OtherHalf, Compare, Rest, Unused, Back),
    '$merge'(Front, Back, Compare, Sorted).

'$merge'([], Bs, _, Bs) :- !.
'$merge'(As, [], _, As) :- !.
'$merge'([A|As], [B|Bs], Compare, [Least|Merged]) :-
    call(Compare, Order, A, B), !,
    (   Order = (<) -> Least = A, '$merge'(As, [B|Bs], Compare, Merged)
    ;   Order = (>) -> Least = B, '$merge'([A|As], Bs, Compare, Merged)
    ;   Order = (=), Least = A, '$merge'(As, Bs, Compare, Merged)
    ).

%! >>(+Parameters, :Body) is nondet.
%  The lambda [X, ...]>>Body, called with up to seven arguments. Each call is of a copy, which
%  shares only the variables of Free in {Free}/[X, ...]>>Body.
>>(Parameters, Body) :- '$lambda'(Parameters, Body, []).
>>(Parameters, Body, A) :- '$lambda'(Parameters, Body, [A]).
>>(Parameters, Body, A, B) :- '$lambda'(Parameters, Body, [A, B]).
>>(Parameters, Body, A, B, C) :- '$lambda'(Parameters, Body, [A, B, C]).
>>(Parameters, Body, A, B, C, D) :- '$lambda'(Parameters, Body, [A, B, C, D]).
>>(Parameters, Body, A, B, C, D, E) :- '$lambda'(Parameters, Body, [A, B, C, D, E]).
>>(Parameters, Body, A, B, C, D, E, F) :- '$lambda'(Parameters, Body, [A, B, C, D, E, F]).
>>(Parameters, Body, A, B, C, D, E, F, G) :- '$lambda'(Parameters, Body, [A, B, C, D, E, F, G]).

'$lambda'(Parameters, Body, Arguments) :-
    ( nonvar(Parameters), Parameters = Free/Formals -> true ; Free = [], Formals = Parameters ),
    ( is_list(Formals) -> true ; must_be(list, Formals) ),
    copy_term(lambda(Free, Formals, Body), lambda(Free, Copied, Goal)),
    '$pass'(Copied, Arguments, Extra, Parameters>>Body),
    ( Extra == [] -> call(Goal) ; Call =.. [call, Goal|Extra], call(Call) ).

'$pass'([], Extra, Extra, _).
'$pass'([Formal|Formals], Arguments, Extra, Lambda) :-
    (   Arguments = [Argument|Rest]
    ->  Formal = Argument,
        '$pass'(Formals, Rest, Extra, Lambda)
    ;   domain_error(lambda_parameters, Lambda)
    ).

% Lists.

%! length(?List, ?Length) is nondet.
%  List has Length elements.
length(List, Length) :- '$length'(List, Length).

%! member(?Element, ?List) is nondet.
%  Element is in List.
member(Element, [First|Rest]) :- '$member'(Rest, Element, First).

% Looking one element ahead leaves no choice point on the last.
'$member'(_, Element, Element).
'$member'([Next|Rest], Element, _) :- '$member'(Rest, Element, Next).

%! memberchk(?Element, +List) is semidet.
%  Element unifies with a member of List: the first that it can.
memberchk(Element, List) :- '$memberchk'(Element, List).

%! append(?Front, ?Back, ?List) is nondet.
%  List is Front followed by Back.
append([], List, List).
append([First|Front], Back, [First|List]) :- append(Front, Back, List).

%! append(+Lists, ?List) is nondet.
%  List is the concatenation of Lists.
append(Lists, List) :- must_be(list, Lists), '$append_all'(Lists, List).

'$append_all'([], []).
'$append_all'([Front|Lists], List) :- append(Front, Back, List), '$append_all'(Lists, Back).

%! prefix(?Front, ?List) is nondet.
%  List starts with Front.
prefix(Front, List) :- append(Front, _, List).

%! select(?Element, ?List, ?Rest) is nondet.
%  Rest is List without one occurrence of Element.
select(Element, [First|Others], Rest) :- '$select'(Others, First, Element, Rest).

'$select'(Rest, Element, Element, Rest).
'$select'([Next|Others], First, Element, [First|Rest]) :- '$select'(Others, Next, Element, Rest).

%! selectchk(?Element, +List, -Rest) is semidet.
%  Rest is List without the first member that unifies with Element.
selectchk(Element, List, Rest) :- select(Element, List, Left), !, Rest = Left.

%! select(?Old, ?OldList, ?New, ?NewList) is nondet.
%  NewList is OldList with one occurrence of Old replaced by New.
select(Old, [Old|Rest], New, [New|Rest]).
select(Old, [First|OldList], New, [First|NewList]) :- select(Old, OldList, New, NewList).

%! selectchk(?Old, +OldList, ?New, -NewList) is semidet.
%  The first solution of select/4.
selectchk(Old, OldList, New, NewList) :- select(Old, OldList, New, Changed), !, NewList = Changed.

%! option(?Option, +Options) is semidet.
%  Option, such as depth(D), is the first of its name in Options, which may have Name = Value.
option(Option, Options) :- '$option'(Option, Options, Found), Option = Found.

%! option(?Option, +Options, +Default) is semidet.
%  Like option/2, with a value for when Options has none.
option(Option, Options, Default) :-
    ( '$option'(Option, Options, Found) -> Option = Found ; arg(1, Option, Default) ).

'$option'(Option, Options, Found) :-
    Option =.. [Name, _],
    Found =.. [Name, Value],
    ( memberchk(Found, Options) -> true ; memberchk(Name = Value, Options) ).

%! nextto(?First, ?Second, ?List) is nondet.
%  Second comes straight after First in List.
nextto(First, Second, [First, Second|_]).
nextto(First, Second, [_|Rest]) :- nextto(First, Second, Rest).

%! delete(+List, @Element, -Rest) is det.
%  Rest is List without the members that unify with Element.
delete([], _, []).
delete([First|List], Element, Rest) :-
    ( First \= Element -> Rest = [First|Others] ; Rest = Others ),
    delete(List, Element, Others).

%! nth0(?Index, ?List, ?Element) is nondet.
%  Element is at Index in List, counting from 0.
nth0(Index, List, Element) :- '$sink'(-1), '$nth'(Index, 0, List, Element).

%! nth1(?Index, ?List, ?Element) is nondet.
%  Element is at Index in List, counting from 1.
nth1(Index, List, Element) :- '$sink'(-1), '$nth'(Index, 1, List, Element).

%! nth(?Index, ?List, ?Element) is nondet.
%  The same as nth1/3.
nth(Index, List, Element) :- nth1(Index, List, Element).

'$nth'(Index, Base, List, Element) :-
    (   var(Index)
    ->  List = [First|Rest],
        '$nth_search'(Rest, First, Element, Base, Index)
    ;   '$nth_skip'(Index, Base, Skip),
        '$drop'(Skip, List, Left, Rest),
        '$nth_at'(Left, Rest, Element)
    ).

'$nth_skip'(Index, Base, Skip) :-
    '$sink'(-1),
    ( integer(Index) -> true ; must_be(integer, Index) ),
    Skip is Index - Base,
    Skip >= 0.

'$nth_at'(Skip, [First|Rest], Element) :-
    '$sink'(-1),
    (   Skip =:= 0
    ->  Element = First
    ;   Left is Skip - 1,
        '$nth_at'(Left, Rest, Element)
    ).

'$nth_search'(_, Element, Element, Index, Index).
'$nth_search'([Next|Rest], _, Element, Here, Index) :-
    There is Here + 1,
    '$nth_search'(Rest, Next, Element, There, Index).

%! nth0(?Index, ?List, ?Element, ?Rest) is nondet.
%  Like nth0/3, and Rest is List without that element.
nth0(Index, List, Element, Rest) :- '$nth'(Index, 0, List, Element, Rest).

%! nth1(?Index, ?List, ?Element, ?Rest) is nondet.
%  Like nth1/3, and Rest is List without that element.
nth1(Index, List, Element, Rest) :- '$nth'(Index, 1, List, Element, Rest).

'$nth'(Index, Base, List, Element, Rest) :-
    (   var(Index)
    ->  '$nth_select'(List, Element, Rest, Base, Index)
    ;   integer(Index), Index < 0
    ->  must_be(nonneg, Index)
    ;   '$nth_skip'(Index, Base, Skip),
        length(Front, Skip),
        append(Front, [Element|Back], List),
        append(Front, Back, Rest)
    ).

'$nth_select'([Element|Rest], Element, Rest, Index, Index).
'$nth_select'([First|List], Element, [First|Rest], Here, Index) :-
    There is Here + 1,
    '$nth_select'(List, Element, Rest, There, Index).

%! last(?List, ?Last) is nondet.
%  Last ends List.
last([First|Rest], Last) :- '$last'(Rest, First, Last).

'$last'([], Last, Last).
'$last'([Next|Rest], _, Last) :- '$last'(Rest, Next, Last).

%! same_length(?A, ?B) is nondet.
%  The lists are equally long.
same_length([], []).
same_length([_|A], [_|B]) :- same_length(A, B).

%! proper_length(@List, -Length) is semidet.
%  List is a proper list with Length elements.
proper_length(List, Length) :- is_list(List), length(List, Length).

%! reverse(?List, ?Reversed) is nondet.
%  Reversed has the elements of List in the opposite order.
reverse(List, Reversed) :- '$reverse'(List, [], Reversed, Reversed).

% The last argument is used up as the first is, so that the search ends if either is a list.
'$reverse'([], Reversed, Reversed, []).
'$reverse'([First|Rest], Done, Reversed, [_|Bound]) :-
    '$reverse'(Rest, [First|Done], Reversed, Bound).

%! permutation(?List, ?Permuted) is nondet.
%  The lists have the same elements, in any order.
permutation(List, Permuted) :-
    ( is_list(Permuted) -> same_length(Permuted, List) ; same_length(List, Permuted) ),
    '$permutation'(List, Permuted).

'$permutation'([], []).
'$permutation'([Head|Tail], [First|Permuted]) :-
    '$select'(Tail, Head, First, Rest),
    '$permutation'(Rest, Permuted).

%! flatten(+Nested, -Flat) is det.
%  Flat has the elements of Nested, and of the lists in it, that are not lists.
flatten(Nested, Flat) :- '$flatten'(Nested, Found, []), Flat = Found.

'$flatten'(Term, Flat, Tail) :-
    (   Term == []
    ->  Flat = Tail
    ;   nonvar(Term), Term = [First|Rest]
    ->  '$flatten'(First, Flat, Middle),
        '$flatten'(Rest, Middle, Tail)
    ;   Flat = [Term|Tail]
    ).

%! clumped(+List, -Counts) is det.
%  Counts has Element-Count for each run of identical elements.
clumped([], []).
clumped([Element|List], [Element-Count|Counts]) :-
    '$run'(List, Element, 1, Count, Rest),
    clumped(Rest, Counts).

'$run'([Next|List], Element, Seen, Count, Rest) :-
    Next == Element, !,
    More is Seen + 1,
    '$run'(List, Element, More, Count, Rest).
'$run'(Rest, _, Count, Count, Rest).

%! sum_list(+Numbers, -Sum) is det.
%  Sum is the sum of Numbers.
sum_list(Numbers, Sum) :- '$sum'(Numbers, 0, Sum).

%! sumlist(+Numbers, -Sum) is det.
%  The same as sum_list/2.
sumlist(Numbers, Sum) :- '$sum'(Numbers, 0, Sum).

'$sum'([], Sum, Sum).
'$sum'([Number|Numbers], Before, Sum) :- After is Before + Number, '$sum'(Numbers, After, Sum).

%! max_list(+Numbers, -Max) is semidet.
%  Max is the largest of Numbers.
max_list([First|Numbers], Max) :- '$max'(Numbers, First, Max).

'$max'([], Max, Max).
'$max'([Number|Numbers], Before, Max) :- After is max(Before, Number), '$max'(Numbers, After, Max).

%! min_list(+Numbers, -Min) is semidet.
%  Min is the smallest of Numbers.
min_list([First|Numbers], Min) :- '$min'(Numbers, First, Min).

'$min'([], Min, Min).
'$min'([Number|Numbers], Before, Min) :- After is min(Before, Number), '$min'(Numbers, After, Min).

%! max_member(-Max, +List) is semidet.
%  Max is the last of List in the standard order.
max_member(Max, [First|Rest]) :- '$extreme_member'(Rest, >, First, Max).

%! min_member(-Min, +List) is semidet.
%  Min is the first of List in the standard order.
min_member(Min, [First|Rest]) :- '$extreme_member'(Rest, <, First, Min).

'$extreme_member'([], _, Best, Best).
'$extreme_member'([Next|Rest], Order, Before, Best) :-
    ( compare(Order, Next, Before) -> After = Next ; After = Before ),
    '$extreme_member'(Rest, Order, After, Best).

%! is_set(@List) is semidet.
%  List is a proper list with no two elements identical.
is_set(List) :- is_list(List), sort(List, Set), same_length(List, Set).

%! list_to_set(+List, -Set) is det.
%  Set is List with only the first of identical elements.
list_to_set(List, Set) :-
    must_be(list, List),
    '$positions'(List, 0, Pairs),
    sort(1, @<, Pairs, Firsts),
    sort(2, @<, Firsts, InOrder),
    pairs_keys(InOrder, Set).

'$positions'([], _, []).
'$positions'([Element|List], Here, [Element-Here|Pairs]) :-
    There is Here + 1,
    '$positions'(List, There, Pairs).

%! remove_duplicates(+List, -Set) is det.
%  The same as list_to_set/2.
remove_duplicates(List, Set) :- list_to_set(List, Set).

%! subset(+Part, +Whole) is semidet.
%  Every element of Part unifies with one of Whole.
subset([], _) :- !.
subset([Element|Part], Whole) :- memberchk(Element, Whole), subset(Part, Whole).

%! subtract(+Set, +Unwanted, -Rest) is det.
%  Rest has the elements of Set that unify with none of Unwanted.
subtract([], _, []) :- !.
subtract([Element|Set], Unwanted, Rest) :-
    ( memberchk(Element, Unwanted) -> Rest = Others ; Rest = [Element|Others] ),
    subtract(Set, Unwanted, Others).

%! intersection(+A, +B, -Common) is det.
%  Common has the elements of A that unify with one of B.
intersection([], _, []) :- !.
intersection([Element|A], B, Common) :-
    ( memberchk(Element, B) -> Common = [Element|Others] ; Common = Others ),
    intersection(A, B, Others).

%! union(+A, +B, -Union) is det.
%  Union has the elements of A that unify with none of B, and then B.
union([], B, B) :- !.
union([Element|A], B, Union) :-
    ( memberchk(Element, B) -> Union = Others ; Union = [Element|Others] ),
    union(A, B, Others).

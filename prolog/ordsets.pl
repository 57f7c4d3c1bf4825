% Sets as lists in the standard order, without duplicates.

%! list_to_ord_set(+List, -Set) is det.
%  Set has the elements of List.
list_to_ord_set(List, Set) :- sort(List, Set).

%! is_ordset(@Term) is semidet.
%  Term is an ordered set.
is_ordset(Term) :- is_list(Term), sort(Term, Set), Set == Term.

%! ord_empty(?Set) is semidet.
%  Set is empty.
ord_empty([]).

%! ord_seteq(+A, +B) is semidet.
%  The sets are equal.
ord_seteq(A, B) :- A == B.

%! ord_memberchk(+Element, +Set) is semidet.
%  Element is identical to a member of Set.
ord_memberchk(Element, [First|Rest]) :-
    compare(Order, Element, First),
    ( Order == (>) -> ord_memberchk(Element, Rest) ; Order == (=) ).

%! ord_add_element(+Set, +Element, -Larger) is det.
%  Larger is Set with Element.
ord_add_element(Set, Element, Larger) :- ord_union(Set, [Element], Larger).

%! ord_insert(+Set, +Element, -Larger) is det.
%  The same as ord_add_element/3.
ord_insert(Set, Element, Larger) :- ord_union(Set, [Element], Larger).

%! ord_del_element(+Set, +Element, -Smaller) is det.
%  Smaller is Set without Element.
ord_del_element(Set, Element, Smaller) :- ord_subtract(Set, [Element], Smaller).

%! ord_selectchk(+Element, +Set, -Smaller) is semidet.
%  Element is in Set, and Smaller is Set without it.
ord_selectchk(Element, Set, Smaller) :-
    ord_memberchk(Element, Set),
    ord_del_element(Set, Element, Smaller).

%! ord_union(+Sets, -Union) is det.
%  Union has the elements of all the Sets.
ord_union(Sets, Union) :- append(Sets, Elements), sort(Elements, Union).

%! ord_union(+A, +B, -Union) is det.
%  Union has the elements of either set.
ord_union([], Bs, Bs).
ord_union([A|As], Bs, Union) :- '$ord_union'(Bs, A, As, Union).

'$ord_union'([], A, As, [A|As]).
'$ord_union'([B|Bs], A, As, [Least|Union]) :-
    compare(Order, A, B),
    (   Order == (<) -> Least = A, '$ord_union'(As, B, Bs, Union)
    ;   Order == (>) -> Least = B, '$ord_union'(Bs, A, As, Union)
    ;   Least = A, ord_union(As, Bs, Union)
    ).

%! ord_union(+A, +B, -Union, -New) is det.
%  Like ord_union/3, and New has the elements that only B has.
ord_union(A, B, Union, New) :- ord_union(A, B, Union), ord_subtract(B, A, New).

%! ord_intersection(+Sets, -Common) is det.
%  Common has the elements that all the Sets have.
ord_intersection([], []).
ord_intersection([Set|Sets], Common) :- '$ord_common'(Sets, Set, Common).

'$ord_common'([], Common, Common).
'$ord_common'([Set|Sets], Before, Common) :-
    ord_intersection(Before, Set, After),
    '$ord_common'(Sets, After, Common).

%! ord_intersection(+A, +B, -Common) is det.
%  Common has the elements of both sets.
ord_intersection(As, Bs, Common) :- '$ord_split'(As, Bs, Common, _).

%! ord_intersection(+A, +B, -Common, -Rest) is det.
%  Like ord_intersection/3, and Rest has the other elements of B.
ord_intersection(As, Bs, Common, Rest) :- '$ord_split'(Bs, As, Common, Rest).

%! ord_subtract(+A, +B, -Rest) is det.
%  Rest has the elements of A that are not in B.
ord_subtract(As, Bs, Rest) :- '$ord_split'(As, Bs, _, Rest).

% Splits the first set into the elements that are in the second and those that are not.
'$ord_split'([], _, [], []).
'$ord_split'([A|As], Bs, In, Out) :- '$ord_split'(Bs, A, As, In, Out).

'$ord_split'([], A, As, [], [A|As]).
'$ord_split'([B|Bs], A, As, In, Out) :-
    compare(Order, A, B),
    (   Order == (<) -> Out = [A|Rest], '$ord_split'(As, [B|Bs], In, Rest)
    ;   Order == (>) -> '$ord_split'(Bs, A, As, In, Out)
    ;   In = [A|Rest], '$ord_split'(As, Bs, Rest, Out)
    ).

%! ord_symdiff(+A, +B, -Difference) is det.
%  Difference has the elements that are in just one of the sets.
ord_symdiff(A, B, Difference) :-
    ord_subtract(A, B, OnlyA),
    ord_subtract(B, A, OnlyB),
    ord_union(OnlyA, OnlyB, Difference).

%! ord_subset(+Part, +Whole) is semidet.
%  Every element of Part is in Whole.
ord_subset(Part, Whole) :- ord_subtract(Part, Whole, []).

%! ord_disjoint(+A, +B) is semidet.
%  The sets share no element.
ord_disjoint(A, B) :- ord_intersection(A, B, []).

%! ord_intersect(+A, +B) is semidet.
%  The sets share an element.
ord_intersect(A, B) :- \+ ord_disjoint(A, B).

%! ord_intersect(+A, +B, -Common) is det.
%  The same as ord_intersection/3.
ord_intersect(A, B, Common) :- ord_intersection(A, B, Common).

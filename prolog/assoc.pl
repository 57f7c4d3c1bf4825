% Maps as AVL trees. A tree is t, or t(Key, Value, Height, Left, Right).

:- meta_predicate map_assoc(1, +), map_assoc(2, +, -).

%! empty_assoc(?Assoc) is semidet.
%  Assoc has no keys.
empty_assoc(t).

%! is_assoc(@Term) is semidet.
%  Term is an assoc.
is_assoc(Term) :- nonvar(Term), ( Term == t -> true ; Term = t(_, _, _, _, _) ).

'$must_be_assoc'(Term) :-
    (   nonvar(Term), Term = t(_, _, _, _, _) -> true
    ;   Term == t -> true
    ;   var(Term) -> instantiation_error(Term)
    ;   type_error(assoc, Term)
    ).

%! get_assoc(+Key, +Assoc, -Value) is semidet.
%  Assoc maps Key to Value.
get_assoc(Key, Assoc, Value) :- '$must_be_assoc'(Assoc), '$get_assoc'(Assoc, Key, Value).

%! get_assoc(+Key, +Assoc0, ?Old, -Assoc, +New) is semidet.
%  Assoc0 maps Key to Old, and Assoc maps it to New instead.
get_assoc(Key, Assoc0, Old, Assoc, New) :-
    get_assoc(Key, Assoc0, Old),
    put_assoc(Key, Assoc0, New, Assoc).

%! put_assoc(+Key, +Assoc0, +Value, -Assoc) is det.
%  Assoc is Assoc0 with Key mapped to Value.
put_assoc(Key, Assoc0, Value, Assoc) :-
    '$must_be_assoc'(Assoc0),
    '$put_assoc'(Assoc0, Key, Value, Assoc).

'$put_assoc'(t, Key, Value, t(Key, Value, 1, t, t)).
'$put_assoc'(t(K, V, Height, Left, Right), Key, Value, Tree) :-
    compare(Order, Key, K),
    (   Order == (<) -> '$put_assoc'(Left, Key, Value, New), '$balance'(K, V, New, Right, Tree)
    ;   Order == (>) -> '$put_assoc'(Right, Key, Value, New), '$balance'(K, V, Left, New, Tree)
    ;   Tree = t(K, Value, Height, Left, Right)
    ).

%! del_assoc(+Key, +Assoc0, ?Value, -Assoc) is semidet.
%  Assoc0 maps Key to Value, and Assoc is the rest of it.
del_assoc(Key, t(K, V, _, Left, Right), Value, Tree) :-
    compare(Order, Key, K),
    (   Order == (<) -> del_assoc(Key, Left, Value, New), '$balance'(K, V, New, Right, Tree)
    ;   Order == (>) -> del_assoc(Key, Right, Value, New), '$balance'(K, V, Left, New, Tree)
    ;   Right == t -> Value = V, Tree = Left
    ;   Value = V,
        del_min_assoc(Right, NextK, NextV, New),
        '$balance'(NextK, NextV, Left, New, Tree)
    ).

%! del_min_assoc(+Assoc0, ?Key, ?Value, -Assoc) is semidet.
%  Assoc is Assoc0 without its least key.
del_min_assoc(Assoc0, Key, Value, Assoc) :-
    min_assoc(Assoc0, Key, Value),
    del_assoc(Key, Assoc0, Value, Assoc).

%! del_max_assoc(+Assoc0, ?Key, ?Value, -Assoc) is semidet.
%  Assoc is Assoc0 without its greatest key.
del_max_assoc(Assoc0, Key, Value, Assoc) :-
    max_assoc(Assoc0, Key, Value),
    del_assoc(Key, Assoc0, Value, Assoc).

% Joins trees whose heights differ by at most two.
'$balance'(K, V, Left, Right, Tree) :-
    ( Left = t(_, _, L, _, _) -> true ; L = 0 ),
    ( Right = t(_, _, R, _, _) -> true ; R = 0 ),
    (   L > R + 1 -> '$rotate_right'(Left, K, V, Right, Tree)
    ;   R > L + 1 -> '$rotate_left'(Right, K, V, Left, Tree)
    ;   Height is max(L, R) + 1, Tree = t(K, V, Height, Left, Right)
    ).

'$rotate_right'(t(LK, LV, _, Outer, Inner), K, V, Right, Tree) :-
    (   '$is_higher'(Inner, Outer)
    ->  Inner = t(IK, IV, _, A, B),
        '$balance'(LK, LV, Outer, A, NewLeft),
        '$balance'(K, V, B, Right, NewRight),
        '$balance'(IK, IV, NewLeft, NewRight, Tree)
    ;   '$balance'(K, V, Inner, Right, NewRight),
        '$balance'(LK, LV, Outer, NewRight, Tree)
    ).

'$rotate_left'(t(RK, RV, _, Inner, Outer), K, V, Left, Tree) :-
    (   '$is_higher'(Inner, Outer)
    ->  Inner = t(IK, IV, _, A, B),
        '$balance'(K, V, Left, A, NewLeft),
        '$balance'(RK, RV, B, Outer, NewRight),
        '$balance'(IK, IV, NewLeft, NewRight, Tree)
    ;   '$balance'(K, V, Left, Inner, NewLeft),
        '$balance'(RK, RV, NewLeft, Outer, Tree)
    ).

'$is_higher'(t(_, _, Height, _, _), Other) :-
    ( Other = t(_, _, OtherHeight, _, _) -> Height > OtherHeight ; true ).

%! min_assoc(+Assoc, -Key, -Value) is semidet.
%  Key is the least key of Assoc.
min_assoc(t(K, V, _, Left, _), Key, Value) :-
    ( Left == t -> Key = K, Value = V ; min_assoc(Left, Key, Value) ).

%! max_assoc(+Assoc, -Key, -Value) is semidet.
%  Key is the greatest key of Assoc.
max_assoc(t(K, V, _, _, Right), Key, Value) :-
    ( Right == t -> Key = K, Value = V ; max_assoc(Right, Key, Value) ).

%! list_to_assoc(+Pairs, -Assoc) is det.
%  Assoc has these Key-Value pairs, whose keys must differ.
list_to_assoc(Pairs, Assoc) :-
    must_be(list(pair), Pairs),
    sort(1, @<, Pairs, Sorted),
    ( same_length(Pairs, Sorted) -> true ; domain_error(unique_key_pairs, Pairs) ),
    length(Sorted, Length),
    '$build_assoc'(Length, Sorted, [], Assoc).

%! ord_list_to_assoc(+Pairs, -Assoc) is det.
%  The same as list_to_assoc/2.
ord_list_to_assoc(Pairs, Assoc) :- list_to_assoc(Pairs, Assoc).

'$build_assoc'(0, Pairs, Pairs, Tree) :- !, Tree = t.
'$build_assoc'(Length, Pairs, Unused, Tree) :-
    Before is Length // 2,
    After is Length - Before - 1,
    '$build_assoc'(Before, Pairs, [Key-Value|Rest], Left),
    '$build_assoc'(After, Rest, Unused, Right),
    '$balance'(Key, Value, Left, Right, Tree).

%! assoc_to_list(+Assoc, -Pairs) is det.
%  Pairs has the Key-Value pairs of Assoc, in order of key.
assoc_to_list(Assoc, Pairs) :- '$must_be_assoc'(Assoc), '$assoc_pairs'(Assoc, Pairs, []).

'$assoc_pairs'(t, Pairs, Pairs).
'$assoc_pairs'(t(Key, Value, _, Left, Right), Pairs, Tail) :-
    '$assoc_pairs'(Left, Pairs, [Key-Value|Rest]),
    '$assoc_pairs'(Right, Rest, Tail).

%! assoc_to_keys(+Assoc, -Keys) is det.
%  Keys are the keys of Assoc, in order.
assoc_to_keys(Assoc, Keys) :- assoc_to_list(Assoc, Pairs), pairs_keys(Pairs, Keys).

%! assoc_to_values(+Assoc, -Values) is det.
%  Values are the values of Assoc, in order of key.
assoc_to_values(Assoc, Values) :- assoc_to_list(Assoc, Pairs), pairs_values(Pairs, Values).

%! gen_assoc(?Key, +Assoc, ?Value) is nondet.
%  Assoc maps Key to Value. Keys come in order.
gen_assoc(Key, Assoc, Value) :-
    (   ground(Key)
    ->  get_assoc(Key, Assoc, Value)
    ;   assoc_to_list(Assoc, Pairs),
        member(Key-Value, Pairs)
    ).

%! map_assoc(:Goal, +Assoc) is nondet.
%  Goal holds for each value.
map_assoc(Goal, Assoc) :- assoc_to_values(Assoc, Values), maplist(Goal, Values).

%! map_assoc(:Goal, +Assoc0, -Assoc) is nondet.
%  Assoc has the keys of Assoc0, with call(Goal, Old, New) between their values.
map_assoc(_, t, t).
map_assoc(Goal, t(Key, Old, Height, Left0, Right0), t(Key, New, Height, Left, Right)) :-
    map_assoc(Goal, Left0, Left),
    call(Goal, Old, New),
    map_assoc(Goal, Right0, Right).

% Lists of Key-Value pairs.

:- meta_predicate map_list_to_pairs(2, +, -).

%! pairs_keys_values(?Pairs, ?Keys, ?Values) is det.
%  Pairs joins Keys and Values, element by element.
pairs_keys_values([], [], []).
pairs_keys_values([Key-Value|Pairs], [Key|Keys], [Value|Values]) :-
    pairs_keys_values(Pairs, Keys, Values).

%! pairs_keys(?Pairs, ?Keys) is det.
%  Keys are the keys of Pairs.
pairs_keys([], []).
pairs_keys([Key-_|Pairs], [Key|Keys]) :- pairs_keys(Pairs, Keys).

%! pairs_values(?Pairs, ?Values) is det.
%  Values are the values of Pairs.
pairs_values([], []).
pairs_values([_-Value|Pairs], [Value|Values]) :- pairs_values(Pairs, Values).

%! transpose_pairs(+Pairs, -Transposed) is det.
%  Transposed has Value-Key for each pair, sorted by its new keys.
transpose_pairs(Pairs, Transposed) :-
    pairs_keys_values(Pairs, Keys, Values),
    pairs_keys_values(Swapped, Values, Keys),
    keysort(Swapped, Transposed).

%! map_list_to_pairs(:Goal, +List, -Pairs) is det.
%  Pairs has Key-Element for each element, where call(Goal, Element, Key).
map_list_to_pairs(Goal, List, Pairs) :-
    maplist(Goal, List, Keys),
    pairs_keys_values(Pairs, Keys, List).

%! group_pairs_by_key(+Pairs, -Groups) is det.
%  Groups has Key-Values for each run of pairs with identical keys.
group_pairs_by_key([], []).
group_pairs_by_key([Key-Value|Pairs], [Key-[Value|Values]|Groups]) :-
    '$same_key'(Pairs, Key, Values, Rest),
    group_pairs_by_key(Rest, Groups).

'$same_key'([Next-Value|Pairs], Key, [Value|Values], Rest) :-
    Next == Key, !,
    '$same_key'(Pairs, Key, Values, Rest).
'$same_key'(Rest, _, [], Rest).

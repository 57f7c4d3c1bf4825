% Priority queues as pairing heaps: heap(Size, Tree), where a tree is nil or t(Priority, Key, Trees).

%! empty_heap(?Heap) is semidet.
%  Heap has no entries.
empty_heap(heap(0, nil)).

%! heap_size(+Heap, -Size) is det.
%  Heap has Size entries.
heap_size(heap(Size, _), Size).

%! add_to_heap(+Heap0, +Priority, ?Key, -Heap) is det.
%  Heap is Heap0 with one more entry.
add_to_heap(Heap0, Priority, Key, Heap) :- merge_heaps(Heap0, heap(1, t(Priority, Key, [])), Heap).

%! min_of_heap(+Heap, ?Priority, ?Key) is semidet.
%  This entry has the least priority, in the standard order.
min_of_heap(heap(_, t(Priority, Key, _)), Priority, Key).

%! get_from_heap(+Heap0, ?Priority, ?Key, -Heap) is semidet.
%  Heap is Heap0 without this entry, which has the least priority.
get_from_heap(heap(Size0, t(Priority, Key, Trees)), Priority, Key, heap(Size, Tree)) :-
    Size is Size0 - 1,
    '$meld_pairs'(Trees, Tree).

%! merge_heaps(+A, +B, -Heap) is det.
%  Heap has the entries of both.
merge_heaps(heap(SizeA, A), heap(SizeB, B), heap(Size, Tree)) :-
    Size is SizeA + SizeB,
    '$meld'(A, B, Tree).

%! list_to_heap(+Pairs, -Heap) is det.
%  Heap has these Priority-Key pairs.
list_to_heap(Pairs, Heap) :- foldl('$add_entry', Pairs, heap(0, nil), Heap).

'$add_entry'(Priority-Key, Heap0, Heap) :- add_to_heap(Heap0, Priority, Key, Heap).

%! heap_to_list(+Heap, -Pairs) is det.
%  Pairs has the Priority-Key pairs of Heap, least first.
heap_to_list(Heap, Pairs) :-
    (   get_from_heap(Heap, Priority, Key, Rest)
    ->  Pairs = [Priority-Key|More], heap_to_list(Rest, More)
    ;   Pairs = []
    ).

'$meld'(nil, Tree, Tree) :- !.
'$meld'(Tree, nil, Tree) :- !.
'$meld'(A, B, Tree) :-
    A = t(P, K, As),
    B = t(Q, L, Bs),
    ( P @< Q -> Tree = t(P, K, [B|As]) ; Tree = t(Q, L, [A|Bs]) ).

'$meld_pairs'([], nil).
'$meld_pairs'([A|Trees], Tree) :-
    (   Trees = [B|Rest]
    ->  '$meld'(A, B, Pair), '$meld_pairs'(Rest, Others), '$meld'(Pair, Others, Tree)
    ;   Tree = A
    ).

% The interface of library(rbtrees), on the trees of assoc.pl.

%! rb_new(-Tree) is det.
%  Tree has no keys.
rb_new(Tree) :- empty_assoc(Tree).

%! rb_empty(?Tree) is semidet.
%  Tree has no keys.
rb_empty(Tree) :- empty_assoc(Tree).

%! rb_lookup(+Key, -Value, +Tree) is semidet.
%  Tree maps Key to Value.
rb_lookup(Key, Value, Tree) :- get_assoc(Key, Tree, Value).

%! rb_in(?Key, ?Value, +Tree) is nondet.
%  Tree maps Key to Value. Keys come in order.
rb_in(Key, Value, Tree) :- gen_assoc(Key, Tree, Value).

%! rb_insert(+Tree0, +Key, ?Value, -Tree) is det.
%  Tree is Tree0 with Key mapped to Value.
rb_insert(Tree0, Key, Value, Tree) :- put_assoc(Key, Tree0, Value, Tree).

%! rb_insert_new(+Tree0, +Key, ?Value, -Tree) is semidet.
%  Like rb_insert/4, if Tree0 lacks Key.
rb_insert_new(Tree0, Key, Value, Tree) :- \+ get_assoc(Key, Tree0, _), put_assoc(Key, Tree0, Value, Tree).

%! rb_update(+Tree0, +Key, ?Value, -Tree) is semidet.
%  Like rb_insert/4, if Tree0 has Key.
rb_update(Tree0, Key, Value, Tree) :- get_assoc(Key, Tree0, _, Tree, Value).

%! rb_update(+Tree0, +Key, ?Old, ?New, -Tree) is semidet.
%  Tree0 maps Key to Old, and Tree maps it to New instead.
rb_update(Tree0, Key, Old, New, Tree) :- get_assoc(Key, Tree0, Old, Tree, New).

%! rb_delete(+Tree0, +Key, -Tree) is semidet.
%  Tree is Tree0 without Key, which it has.
rb_delete(Tree0, Key, Tree) :- del_assoc(Key, Tree0, _, Tree).

%! rb_delete(+Tree0, +Key, ?Value, -Tree) is semidet.
%  Tree0 maps Key to Value, and Tree is the rest of it.
rb_delete(Tree0, Key, Value, Tree) :- del_assoc(Key, Tree0, Value, Tree).

%! rb_min(+Tree, -Key, -Value) is semidet.
%  Key is the least key of Tree.
rb_min(Tree, Key, Value) :- min_assoc(Tree, Key, Value).

%! rb_max(+Tree, -Key, -Value) is semidet.
%  Key is the greatest key of Tree.
rb_max(Tree, Key, Value) :- max_assoc(Tree, Key, Value).

%! rb_keys(+Tree, -Keys) is det.
%  Keys are the keys of Tree, in order.
rb_keys(Tree, Keys) :- assoc_to_keys(Tree, Keys).

%! rb_visit(+Tree, -Pairs) is det.
%  Pairs has the Key-Value pairs of Tree, in order of key.
rb_visit(Tree, Pairs) :- assoc_to_list(Tree, Pairs).

%! rb_size(+Tree, -Size) is det.
%  Tree has Size keys.
rb_size(Tree, Size) :- assoc_to_list(Tree, Pairs), length(Pairs, Size).

%! list_to_rbtree(+Pairs, -Tree) is det.
%  Tree has these Key-Value pairs.
list_to_rbtree(Pairs, Tree) :- sort(Pairs, Distinct), list_to_assoc(Distinct, Tree).

% The predicates of Scryer Prolog that a goal may call, by library. None has a side effect.
% One that takes goals is given as in meta_predicate/1.

builtins - [
    % These three are defined when Scryer starts.
    not(0), '$enter_model'/1, '$model'/1,
    true/0, fail/0, false/0, !/0, repeat/0, throw/1, (0, 0), (0 ; 0), (0 -> 0), \+ 0, once(0),
    catch(0, ?, 0), findall(?, 0, ?), bagof(?, 0, ?), setof(?, 0, ?), ? ^ 0,
    call(0), call(1, ?), call(2, ?, ?), call(3, ?, ?, ?), call(4, ?, ?, ?, ?),
    (=)/2, (\=)/2, (==)/2, (\==)/2, (@<)/2, (@>)/2, (@=<)/2, (@>=)/2, compare/3,
    (is)/2, (<)/2, (>)/2, (=<)/2, (>=)/2, (=:=)/2, (=\=)/2,
    var/1, nonvar/1, atom/1, number/1, integer/1, float/1, atomic/1, compound/1, callable/1,
    ground/1, functor/3, arg/3, (=..)/2, copy_term/2, term_variables/2, subsumes_term/2,
    unify_with_occurs_check/2, sort/2, keysort/2, atom_length/2, atom_chars/2, atom_codes/2,
    atom_concat/3, sub_atom/5, char_code/2, number_chars/2, number_codes/2
].

iso_ext - [forall(0, 0), succ/2, call_with_inference_limit(0, ?, ?)].

between - [between/3, numlist/3].

lists - [
    member/2, memberchk/2, select/3, append/2, append/3, reverse/2, length/2, same_length/2,
    nth0/3, nth1/3, sum_list/2, list_to_set/2, permutation/2, transpose/2,
    maplist(1, ?), maplist(2, ?, ?), maplist(3, ?, ?, ?), maplist(4, ?, ?, ?, ?),
    foldl(3, ?, ?, ?), foldl(4, ?, ?, ?, ?)
].

pairs - [pairs_keys_values/3, pairs_keys/2, pairs_values/2].

dif - [dif/2].

freeze - [freeze(?, 0)].

clpb - [
    op(300, fy, ~), op(500, yfx, #),
    sat/1, taut/2, labeling/1, sat_count/2, weighted_maximum/3
].

clpz - [
    (#>)/2, (#<)/2, (#>=)/2, (#=<)/2, (#=)/2, (#\=)/2, (#\)/1, (#\)/2, (#<==>)/2, (#==>)/2,
    (#<==)/2, (#\/)/2, (#/\)/2, in/2, ins/2, all_different/1, all_distinct/1, nvalue/2, sum/3,
    scalar_product/4, tuples_in/2, labeling/2, label/1, indomain/1, lex_chain/1, serialized/2,
    global_cardinality/2, global_cardinality/3, circuit/1, cumulative/1, cumulative/2,
    disjoint2/1, element/3, automaton/3, automaton/8, zcompare/3, chain/2, fd_var/1, fd_inf/2,
    fd_sup/2, fd_size/2, fd_dom/2
].

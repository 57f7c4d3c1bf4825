% Writing, splitting and counting words.
run(Top) :-
    findall(Word, ( between(1, 100000, I), K is I * I mod 1009, format(atom(Word), 'w~d_~a', [K, x]) ), Words),
    atomic_list_concat(Words, ' ', Text),
    split_string(Text, " ", "", Parts),
    maplist(shout, Parts, Loud),
    msort(Loud, Sorted),
    clumped(Sorted, Counts),
    sort(2, @>=, Counts, [Top|_]).

shout(Part, Loud) :- string_chars(Part, Chars), reverse(Chars, Back), atom_chars(Atom, Back), upcase_atom(Atom, Loud).

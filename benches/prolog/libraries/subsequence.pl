% The longest common subsequence, with a memo in the database.
:- dynamic memo/3.

run(Length) :- word(300, 7, A), word(300, 11, B), lcs(A, B, 300, 300, Length).

word(N, Step, Word) :- findall(C, ( between(1, N, I), C is 97 + I * I * Step mod 23 ), Cs), atom_codes(Word, Cs).

lcs(_, _, I, J, 0) :- ( I =:= 0 ; J =:= 0 ), !.
lcs(_, _, I, J, L) :- memo(I, J, L), !.
lcs(A, B, I, J, L) :-
    I1 is I - 1, J1 is J - 1,
    (   sub_atom(A, I1, 1, _, C), sub_atom(B, J1, 1, _, C)
    ->  lcs(A, B, I1, J1, K), L is K + 1
    ;   lcs(A, B, I1, J, K1), lcs(A, B, I, J1, K2), L is max(K1, K2)
    ),
    assertz(memo(I, J, L)).

% A long multiplication in which only the parity of each digit is known.
run(Digits) :- ( between(1, 600, _), puzzle(_), fail ; puzzle(Digits) ).

puzzle([A, B, C, D, E]) :-
    odd(A), even(B), even(C), even(E),
    times([C, B, A], E, 0, [I, H, G, F]), leading(F), odd(G), even(H), even(I),
    leading(D),
    times([C, B, A], D, 0, [L, K, J]), leading(J), odd(K), even(L),
    add([I, H, G, F], [0, L, K, J], 0, [P, O, N, M]), odd(M), odd(N), even(O), even(P).

times([], _, 0, []) :- !.
times([], _, Carry, [Carry]).
times([D|Ds], By, Carry, [R|Rs]) :- X is D * By + Carry, R is X mod 10, Next is X // 10, times(Ds, By, Next, Rs).

add([], [], 0, []).
add([A|As], [B|Bs], Carry, [R|Rs]) :- X is A + B + Carry, R is X mod 10, Next is X // 10, add(As, Bs, Next, Rs).

odd(1). odd(3). odd(5). odd(7). odd(9).
even(0). even(2). even(4). even(6). even(8).
leading(2). leading(4). leading(6). leading(8).

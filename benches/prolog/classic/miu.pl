% A theorem of Hofstadter's MIU system, by iterative deepening.
run(Depth) :- between(1, 1500, _), depth(_), fail ; depth(Depth).

depth(Depth) :- between(1, 9, Depth), theorem(Depth, [m, u, i, i, u]), !.

theorem(_, [m, i]).
theorem(Depth, String) :- Depth > 0, Less is Depth - 1, theorem(Less, Before), rule(Before, String).

rule(A, B) :- append(Front, [i], A), append(Front, [i, u], B).
rule([m|A], [m|B]) :- append(A, A, B).
rule(A, B) :- append(Front, [i, i, i|Back], A), append(Front, [u|Back], B).
rule(A, B) :- append(Front, [u, u|Back], A), append(Front, Back, B).

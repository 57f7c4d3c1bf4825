% The last element of a list: a base case, and a rule that calls itself.

:- modeh(1, final(+list, -item)).
:- modeb(1, first(+list, -item)).
:- modeb(1, rest(+list, -list)).
:- modeb(1, empty(+list)).
:- modeb(1, final(+list, -item)).

:- determination(final/2, first/2).
:- determination(final/2, rest/2).
:- determination(final/2, empty/1).
:- determination(final/2, final/2).

:- set(i, 3).

first([Item|_], Item).
rest([_|Items], Items).
empty([]).

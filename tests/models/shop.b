% Made-up customers. One is loyal who has a large order of tea, or three orders or more.

:- modeh(1, loyal(+customer)).
:- modeb(*, order(+customer, #item, -price)).
:- modeb(1, large(+price)).
:- determination(loyal/1, order/3).
:- determination(loyal/1, large/1).
:- set(noise, 1).

:- [orders].

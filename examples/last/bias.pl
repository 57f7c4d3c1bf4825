% The last element of a list.
enable_recursion.

head_pred(last_of,2).
body_pred(head,2).
body_pred(tail,2).
body_pred(empty,1).

type(last_of,(list,item)).
type(head,(list,item)).
type(tail,(list,list)).
type(empty,(list,)).

direction(last_of,(in,out)).
direction(head,(in,out)).
direction(tail,(in,out)).
direction(empty,(in,)).

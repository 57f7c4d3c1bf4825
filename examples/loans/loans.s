predict(loan(+client, -decision)).
classes([approve, review, refuse]).

typed_language(yes).
type(account(client, account, kind, money)).
type(missed(account)).
type(money < money).
type(aggresult > aggresult).

rmode(account(+Client, -Account, #, -Balance)).
rmode(missed(+Account)).
lookahead(account(_, Account, _, _), missed(Account)).

to_be_discretized(account(_, _, _, Balance), 3, [Balance]).
rmode(#(Limit: threshold(account(_, _, _, B), [B], Limit), +Balance < Limit)).

aggcondition([count], account(+Client, -Account, -Kind, -Balance), Account, ['>'], [1, 2, 3]).

execute(induce(tilde)).
execute(loofl(tilde, [1, 2, 3])).
execute(quit).

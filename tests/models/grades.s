predict(grade(+customer, -grade)).
typed_language(yes).
type(order(customer, item, price)).
type(large(price)).
type(aggresult > aggresult).
rmode(order(+Customer, #, -Price)).
rmode(large(+Price)).
lookahead(order(_, _, Price), large(Price)).
aggcondition([count], order(+Customer, -Item, -Price), Price, ['>'], [1, 2]).
m_estimate(laplace).

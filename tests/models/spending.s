load(models).
tilde_mode(regression).
predict(spent(-)).
rmode(large_order(-Item)).
rmode(large_order(#[tea, jam, rye])).
rmode(order(#[tea, jam, rye], -Price)).
ftest(1).

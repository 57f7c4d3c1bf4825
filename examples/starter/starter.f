% Positive examples, one fact each.

spicy(arrabbiata).
spicy(salsa).
spicy(jerk_chicken).
spicy(kimchi).

% The towns that are three legs apart. Nothing names a leg, which may be by bus or by train.
enable_pi.
max_clauses(3).
max_vars(4).
max_body(3).

head_pred(three_legs,2).
body_pred(bus,2).
body_pred(train,2).

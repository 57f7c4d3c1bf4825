express(t1).
express(t2).
express(t3).
express(t4).
express(t5).

large(Price) :- Price >= 50.

order(ada, jam, 5).
order(ben, rye, 20). order(ben, tea, 5).
order(cleo, rye, 60).
order(dan, tea, 60).
order(eve, tea, 5). order(eve, jam, 20).
order(finn, jam, 60).
order(gus, tea, 60).
order(hana, jam, 5). order(hana, jam, 80).
order(ivo, tea, 20). order(ivo, tea, 80). order(ivo, jam, 5).
order(jo, jam, 5). order(jo, jam, 60). order(jo, tea, 80).
order(kit, jam, 80). order(kit, rye, 20).
order(lena, jam, 60).
order(mo, tea, 5). order(mo, rye, 60). order(mo, jam, 60).
order(nia, jam, 80). order(nia, jam, 20).
order(oz, tea, 80).
order(pia, rye, 60).
order(quin, jam, 80). order(quin, rye, 5). order(quin, jam, 5).
order(rae, jam, 20). order(rae, jam, 5). order(rae, tea, 20).
order(sam, tea, 5). order(sam, jam, 20).
order(tia, rye, 5). order(tia, tea, 60).
order(uma, jam, 60).
order(vic, jam, 60). order(vic, jam, 60). order(vic, rye, 60).
order(wen, tea, 80). order(wen, tea, 60).
order(yara, tea, 80). order(yara, jam, 20). order(yara, jam, 80).

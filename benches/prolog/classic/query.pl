% Joins facts to find woods of nearly equal density.
run(Count) :- ( between(1, 2500, _), similar(_, _), fail ; findall(A-B, similar(A, B), All), length(All, Count) ).

similar(A, B) :- density(A, DA), density(B, DB), DA > DB, 20 * DA < 21 * DB.

density(Wood, Density) :- trees(Wood, Trees), area(Wood, Area), Density is Trees * 100 // Area.

trees(alder, 2501). trees(ash, 1333). trees(beech, 4479). trees(birch, 2231).
trees(cedar, 8417). trees(cherry, 7664). trees(elm, 8037). trees(fir, 6519).
trees(hazel, 3739). trees(holly, 1837). trees(larch, 8293). trees(lime, 764).
trees(maple, 6686). trees(oak, 7390). trees(pear, 334). trees(pine, 7597).
trees(plane, 4663). trees(poplar, 4048). trees(rowan, 1974). trees(spruce, 5500).
trees(sumac, 801). trees(teak, 665). trees(walnut, 716). trees(willow, 450).
trees(yew, 6545).

area(alder, 2861). area(ash, 937). area(beech, 1778). area(birch, 168).
area(cedar, 2211). area(cherry, 958). area(elm, 1843). area(fir, 2080).
area(hazel, 2314). area(holly, 1004). area(larch, 1465). area(lime, 995).
area(maple, 2822). area(oak, 946). area(pear, 1932). area(pine, 1236).
area(plane, 138). area(poplar, 1754). area(rowan, 2329). area(spruce, 2680).
area(sumac, 459). area(teak, 811). area(walnut, 2627). area(willow, 1264).
area(yew, 545).

% Which freight trains take the express line? Made-up data, after Michalski's trains.

% A rule is about one train. It may pick a wagon of that train (-wagon), test a wagon that it
% has picked (+wagon), and name a constant (#cargo).
:- modeh(1, express(+train)).
:- modeb(*, has_wagon(+train, -wagon)).
:- modeb(1, cargo(+wagon, #cargo)).
:- modeb(1, axles(+wagon, #count)).
:- modeb(1, cooled(+wagon)).
:- modeb(1, light(+wagon)).

:- determination(express/1, has_wagon/2).
:- determination(express/1, cargo/2).
:- determination(express/1, axles/2).
:- determination(express/1, cooled/1).
:- determination(express/1, light/1).

has_wagon(Train, Wagon) :- wagon(Wagon, Train, _, _, _).
cargo(Wagon, Cargo) :- wagon(Wagon, _, Cargo, _, _).
axles(Wagon, Axles) :- wagon(Wagon, _, _, Axles, _).
light(Wagon) :- wagon(Wagon, _, _, _, Tonnes), Tonnes < 20.

% wagon(Wagon, Train, Cargo, Axles, Tonnes)
wagon(w01, t1, fish, 2, 14).
wagon(w02, t1, timber, 4, 48).
wagon(w03, t2, coal, 4, 61).
wagon(w04, t2, milk, 2, 18).
wagon(w05, t2, grain, 3, 35).
wagon(w06, t3, fruit, 3, 12).
wagon(w07, t4, steel, 4, 70).
wagon(w08, t4, mail, 2, 9).
wagon(w09, t5, mail, 3, 22).
wagon(w10, t5, grain, 2, 17).
wagon(w11, t6, fish, 2, 31).
wagon(w12, t6, grain, 2, 15).
wagon(w13, t7, coal, 4, 58).
wagon(w14, t7, timber, 3, 19).
wagon(w15, t8, milk, 4, 40).
wagon(w16, t9, fruit, 2, 16).
wagon(w17, t9, steel, 4, 66).
wagon(w18, t10, fruit, 3, 27).
wagon(w19, t10, coal, 2, 11).

cooled(w01).
cooled(w04).
cooled(w06).
cooled(w11).
cooled(w15).
cooled(w18).

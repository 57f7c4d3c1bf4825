% Finds every parse of some ambiguous questions, with agreement and gaps.
run(Count) :- ( between(1, 500, _), parse(_), fail ; findall(T, parse(T), All), length(All, Count) ).

parse(Tree) :- text(Words), question(Tree, Words, []).

text([which, rivers, flow, through, a, country, that, borders, the, sea, near, the, city, in, the, north]).
text([does, the, large, country, contain, a, city, with, a, port, on, the, river, that, the, sea, borders]).
text([which, old, city, does, the, river, that, flows, through, the, countries, in, the, north, border]).

question(which(N, VP)) --> [which], nominal(Number, N), predicate(Number, VP, none, none).
question(which(N, S)) --> [which], nominal(_, N), inverted(S, gap, none).
question(whether(S)) --> inverted(S, none, none).

inverted(s(NP, VP), G0, G) --> [Aux], { auxiliary(Aux, Number) }, subject(Number, NP, none, none), predicate(plural, VP, G0, G).

subject(_, trace, gap, none) --> [].
subject(Number, np(D, N, Ms), G, G) --> [D], { determiner(D, Number) }, nominal(Number, N), modifiers(Number, Ms).

nominal(Number, n(Root)) --> [W], { noun(W, Root, Number) }.
nominal(Number, a(W, N)) --> [W], { adjective(W) }, nominal(Number, N).

modifiers(_, []) --> [].
modifiers(Number, [PP|Ms]) --> place(PP, none, none), modifiers(Number, Ms).
modifiers(Number, [that(VP)]) --> [that], predicate(Number, VP, none, none).
modifiers(_, [that(NP, VP)]) --> [that], subject(Number, NP, none, none), predicate(Number, VP, gap, none).

place(pp(P, NP), G0, G) --> [P], { preposition(P) }, subject(_, NP, G0, G).

predicate(Number, vp(Root, Objects, Places), G0, G) -->
    [W], { verb(W, Root, Number, Kind) }, objects(Kind, Objects, G0, G1), places(Places, G1, G).

objects(alone, [], G, G) --> [].
objects(transitive, [NP], G0, G) --> subject(_, NP, G0, G).

places([], G, G) --> [].
places([PP|PPs], G0, G) --> place(PP, G0, G1), places(PPs, G1, G).

auxiliary(does, singular). auxiliary(do, plural).
determiner(the, _). determiner(a, singular). determiner(some, plural).
adjective(large). adjective(old). adjective(small).
preposition(through). preposition(near). preposition(in). preposition(with). preposition(on).
noun(river, river, singular). noun(rivers, river, plural). noun(country, country, singular).
noun(countries, country, plural). noun(sea, sea, singular). noun(city, city, singular).
noun(north, north, singular). noun(port, port, singular).
verb(flow, flow, plural, alone). verb(flows, flow, singular, alone).
verb(border, border, plural, transitive). verb(borders, border, singular, transitive).
verb(contain, contain, plural, transitive). verb(contains, contain, singular, transitive).

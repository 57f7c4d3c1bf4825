% The learner's commands that are clearer in Prolog, and the helpers that Aleph's users call.

%!  write_rules(+File) is det.
%   Writes the theory's clauses to a file.
write_rules(File) :-
    '$not_an_input'(File),
    '$rules_text'(Text),
    '$save'(File, Text).

%!  write_rules(+File, +Module) is det.
%   The same, as Aleph's pack has it. The module is ignored.
write_rules(File, _) :- write_rules(File).

%!  write_rules is det.
%   Writes the theory's clauses to the file that the setting `rulefile` names.
write_rules :-
    '$needed_setting'(rulefile, File),
    '$not_an_input'(File),
    '$rules_text'(Text),
    '$save_for_task'(File, Text).

%!  write_features(+File) is det.
%   Writes the features to a file, as directives that declare them again.
write_features(File) :-
    '$not_an_input'(File),
    '$features_text'(Text),
    '$save'(File, Text).

%!  write_features(+File, +Module) is det.
%   The same, as Aleph's pack has it. The module is ignored.
write_features(File, _) :- write_features(File).

%!  write_features is det.
%   Writes the features to the file that the setting `featurefile` names.
write_features :-
    '$needed_setting'(featurefile, File),
    '$not_an_input'(File),
    '$features_text'(Text),
    '$save_for_task'(File, Text).

'$needed_setting'(Name, Value) :-
    (   setting(Name, Value)
    ->  true
    ;   format(string(Reason), "~w is not set: name a file with set(~w, File)", [Name, Name]),
        throw(error(learning_error(Reason), _))
    ).

%!  rsat is semidet.
%   Saturates a random positive of those that the theory leaves.
rsat :-
    '$positives_left'(Numbers),
    random_member(Number, Numbers),
    format("[select example] [~w]~n", [Number]),
    sat(Number).

%!  rdhyp is det.
%   Reads a clause, and makes it the hypothesis.
rdhyp :-
    read(Clause),
    (   Clause == end_of_file
    ->  true
    ;   '$set_hypothesis'(Clause)
    ).

%!  rdhyp(?Module) is det.
%   The same as rdhyp/0.
rdhyp(_) :- rdhyp.

%!  addhyp_i(?Module) is det.
%   The same as addhyp/0.
addhyp_i(_) :- addhyp.

%!  rmhyp_i(?Module) is det.
%   The same as rmhyp/0.
rmhyp_i(_) :- rmhyp.

%!  sphyp_i(?Module) is det.
%   The same as sphyp/0.
sphyp_i(_) :- sphyp.

%!  addgcws_i(?Module) is det.
%   The same as addgcws/0.
addgcws_i(_) :- addgcws.

%!  hypothesis(-Head, -Body, -Label, ?Module) is semidet.
%   The same as hypothesis/3.
hypothesis(Head, Body, Label, _) :- hypothesis(Head, Body, Label).

%!  man(-Place) is det.
%   Where the manual for Aleph's users is, among Hornbeam's sources.
man('docs/aleph.md').

% Shows something in the user's way. Aleph's manual gives that hook two names.
'$portray'(What) :-
    (   current_predicate(aleph_portray/1)
    ->  call(aleph_portray(What))
    ;   current_predicate(portray/1)
    ->  call(portray(What))
    ;   existence_error(procedure, aleph_portray/1)
    ).

'$portray_literals'([Head|Body], Joint) :-
    numbervars([Head|Body], 0, _),
    '$portray_literal'(Head),
    foldl('$portray_next'(Joint), Body, " if:", _),
    write('.\n').

'$portray_next'(Joint, Literal, Before, Joint) :-
    format("~w~n   ", [Before]),
    '$portray_literal'(Literal).

'$portray_literal'(Literal) :-
    (   '$text'(Literal, [Word|Words])
    ->  write(Word),
        forall(member(Next, Words), ( write(' '), write(Next) ))
    ;   ( current_predicate(aleph_portray/1) ; current_predicate(portray/1) ),
        '$portray'(Literal)
    ->  true
    ;   write_term(Literal, [quoted(true), numbervars(true), priority(999)])
    ).

%!  random(?Value, +Distribution) is semidet.
%   Draws from normal(Mean, Deviation) or [Probability-Value, ...], or checks that Value can be drawn.
random(Value, Distribution) :-
    (   var(Distribution)
    ->  instantiation_error(Distribution)
    ;   Distribution = normal(Mean, Deviation)
    ->  (   var(Value)
        ->  Value is Mean + Deviation * sqrt(-2 * log(1 - random_float)) * cos(2 * pi * random_float)
        ;   number(Value)
        )
    ;   var(Value)
    ->  pairs_keys(Distribution, Weights),
        sum_list(Weights, Total),
        Point is Total * random_float,
        '$value_at'(Distribution, Point, Value)
    ;   member(Weight-Value, Distribution),
        Weight > 0
    ->  true
    ).

'$value_at'([Weight-First|Others], Point, Value) :-
    (   ( Point < Weight ; Others == [] )
    ->  Value = First
    ;   Beyond is Point - Weight,
        '$value_at'(Others, Beyond, Value)
    ).

%!  aleph_random(-Float) is det.
%   A random number between 0 and 1.
aleph_random(Float) :- Float is random_float.

%!  aleph_member(?Element, ?List) is nondet.
%   The same as member/2.
aleph_member(Element, List) :- member(Element, List).

%!  aleph_member1(?Element, ?List) is semidet.
%   The same as memberchk/2.
aleph_member1(Element, List) :- memberchk(Element, List).

%!  aleph_append(?Back, ?Front, ?Whole) is nondet.
%   append/3, with the first two lists the other way round.
aleph_append(Back, Front, Whole) :- append(Front, Back, Whole).

%!  aleph_reverse(+List, -Reversed) is det.
%   The same as reverse/2.
aleph_reverse(List, Reversed) :- reverse(List, Reversed).

%!  p_message(+Term) is det.
%   Writes it in square brackets, and ends the line.
p_message(Term) :- format("[~w]~n", [Term]).

%!  p1_message(+Term) is det.
%   Writes it in square brackets, and then a space.
p1_message(Term) :- format("[~w] ", [Term]).

%!  stopwatch(-Seconds) is det.
%   The processor time so far.
stopwatch(Seconds) :- Seconds is cputime.

%!  aleph_delete(?Element, ?List, ?Rest) is nondet.
%   The same as select/3.
aleph_delete(Element, List, Rest) :- select(Element, List, Rest).

%!  goals_to_list(+Body, -Goals) is det.
%   The goals of a conjunction, without any `true`.
goals_to_list(Body, Goals) :-
    comma_list(Body, All),
    exclude(==(true), All, Goals).

%!  list_to_goals(+Goals, -Body) is det.
%   The conjunction of the goals.
list_to_goals(Goals, Body) :-
    (   Goals == []
    ->  Body = true
    ;   comma_list(Body, Goals)
    ).

%!  clause_to_list(+Clause, -Literals) is det.
%   The head of a clause, then its goals.
clause_to_list(Clause, [Head|Goals]) :-
    (   Clause = (Head :- Body)
    ->  goals_to_list(Body, Goals)
    ;   Clause = Head,
        Goals = []
    ).

%!  list_to_clause(+Literals, -Clause) is det.
%   The clause with this head and these goals.
list_to_clause([Head|Goals], (Head :- Body)) :- list_to_goals(Goals, Body).

%!  aleph_subsumes(+General, +Specific) is semidet.
%   One clause subsumes another. Each is a list of its head and its goals.
aleph_subsumes(General, Specific) :-
    \+ \+ ( copy_term(General, [Head|Goals]),
            numbervars(Specific, 0, _),
            Specific = [Head|Others],
            '$all_among'(Goals, Others)
          ).

'$all_among'([], _).
'$all_among'([Goal|Goals], Others) :-
    member(Goal, Others),
    '$all_among'(Goals, Others).

%!  var_types(+Literals, -Typed) is det.
%   Variable/Type for each variable of a literal or a list of them, by the first mode that fits.
var_types(Literals, Typed) :-
    (   is_list(Literals)
    ->  List = Literals
    ;   clause_to_list(Literals, List)
    ),
    foldl('$literal_types', List, All, []),
    list_to_set(All, Typed).

%!  var_types(+Literals, -Typed, ?Module) is det.
%   The same as var_types/2.
var_types(Literals, Typed, _) :- var_types(Literals, Typed).

'$literal_types'(Literal, Typed, Rest) :-
    (   '$mode'(_, _, Mode),
        '$place_types'(Mode, Literal, Typed, Rest)
    ->  true
    ;   Typed = Rest
    ).

'$place_types'(Mode, Term, Typed, Rest) :-
    (   compound(Mode),
        Mode =.. [Role, Type],
        memberchk(Role, [+, -, #])
    ->  (   var(Term)
        ->  Typed = [Term/Type|Rest]
        ;   Typed = Rest
        )
    ;   ( var(Term) ; var(Mode) )
    ->  Typed = Rest
    ;   Mode =.. [Name|Modes],
        Term =.. [Name|Terms],
        foldl('$place_types', Modes, Terms, Typed, Rest)
    ).

% What scripts read from Aleph's own facts, and the predicates with which they print it.

%!  modes(?Name/Arity, ?Declaration) is nondet.
%   Declaration is modeh(Recall, Mode) or modeb(Recall, Mode), for that predicate.
modes(Name/Arity, Declaration) :-
    '$mode'(Kind, Recall, Mode),
    functor(Mode, Name, Arity),
    Declaration =.. [Kind, Recall, Mode].

'$aleph_global'(theory, Fact) :- '$rule_fact'(Fact).
'$aleph_global'(rules, rules(Numbers)) :-
    findall(Number, '$rule_fact'(theory(Number, _, _, _, _)), Ascending),
    Ascending \== [],
    reverse(Ascending, Numbers).
'$aleph_global'(modeh, modeh(Recall, Mode)) :- '$mode'(modeh, Recall, Mode).
'$aleph_global'(modeb, modeb(Recall, Mode)) :- '$mode'(modeb, Recall, Mode).
'$aleph_global'(mode, mode(Recall, Mode)) :- '$mode'(_, Recall, Mode).
'$aleph_global'(determination, determination(Target, Called)) :- determinations(Target, Called).
'$aleph_global'(size, size(Sign, Count)) :-
    member(Sign, [pos, neg]),
    aggregate_all(count, example(_, Sign, _), Count).
'$aleph_global'(Name, set(Name, Value)) :- setting(Name, Value).

'$aleph_example'(Number, Sign, Example) :- example(Number, Sign, Example).

%!  write_rule(+Numbers) is det.
%   Prints the rules of the theory that have these numbers.
write_rule(Numbers) :-
    (   member(Number, Numbers),
        '$rule_fact'(theory(Number, _, Clause, _, _)),
        pp_dclause(Clause),
        fail
    ;   true
    ).

%!  aleph_portray(+Literal, +Pretty) is det.
%   Writes a literal: as aleph_portray/1 or text/2 has it if Pretty is true, and otherwise quoted.
aleph_portray(Literal, Pretty) :-
    ( Pretty == true -> '$portray_literal'(Literal) ; writeq(Literal) ).

%!  aleph_open(+File, +Mode, -Stream) is semidet.
%   Like open/3, but fails if there is no such file to read.
aleph_open(File, Mode, Stream) :-
    ( Mode == read -> exists_file(File) ; true ),
    open(File, Mode, Stream).

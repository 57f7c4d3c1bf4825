% Grammar rules.

:- meta_predicate phrase(//, ?), phrase(//, ?, ?), phrase_from_file(//, +),
    phrase_from_file(//, +, +), phrase_from_stream(//, +).

%!  dcg_translate_rule(+Rule, -Clause) is semidet.
%   The clause that a grammar rule stands for.
dcg_translate_rule((Left --> Right), (Head :- Body)) :-
    (   nonvar(Left),
        Left = (Name, Pushback)
    ->  '$dcg_nonterminal'(Name, S0, S, Head),
        '$dcg_body'(Right, S0, S1, Parse),
        '$dcg_terminals'(Pushback, S, S1, Push),
        Body = (Parse, Push)
    ;   '$dcg_nonterminal'(Left, S0, S, Head),
        '$dcg_body'(Right, S0, S, Body)
    ).

'$dcg_body'(Var, S0, S, phrase(Var, S0, S)) :-
    var(Var),
    !.
'$dcg_body'(Text, S0, S, Goal) :-
    string(Text),
    !,
    '$dcg_terminals'(Text, S0, S, Goal).
'$dcg_body'(Body, S0, S, Goal) :-
    (   '$dcg_control'(Body, S0, S, Control)
    ->  Goal = Control
    ;   '$dcg_nonterminal'(Body, S0, S, Goal)
    ).

'$dcg_control'((A, B), S0, S, (GoalA, GoalB)) :-
    '$dcg_body'(A, S0, S1, GoalA),
    '$dcg_body'(B, S1, S, GoalB).
'$dcg_control'((A ; B), S0, S, (GoalA ; GoalB)) :-
    '$dcg_body'(A, S0, S, GoalA),
    '$dcg_body'(B, S0, S, GoalB).
'$dcg_control'((A | B), S0, S, Goal) :-
    '$dcg_control'((A ; B), S0, S, Goal).
'$dcg_control'((A -> B), S0, S, (GoalA -> GoalB)) :-
    '$dcg_control'((A, B), S0, S, (GoalA, GoalB)).
'$dcg_control'((A *-> B), S0, S, (GoalA *-> GoalB)) :-
    '$dcg_control'((A, B), S0, S, (GoalA, GoalB)).
'$dcg_control'(\+ A, S0, S, (\+ Goal, S0 = S)) :-
    '$dcg_body'(A, S0, _, Goal).
'$dcg_control'(Module:A, S0, S, Module:Goal) :-
    '$dcg_body'(A, S0, S, Goal).
'$dcg_control'({}, S0, S, S0 = S).
'$dcg_control'({Goal}, S0, S, (Goal, S0 = S)).
'$dcg_control'(!, S0, S, (!, S0 = S)).
'$dcg_control'([], S0, S, S0 = S).
'$dcg_control'([First|Rest], S0, S, Goal) :-
    '$dcg_terminals'([First|Rest], S0, S, Goal).

'$dcg_terminals'(Terminals, S0, S, S0 = List) :-
    (   string(Terminals)
    ->  string_codes(Terminals, Codes),
        append(Codes, S, List)
    ;   is_list(Terminals)
    ->  append(Terminals, S, List)
    ;   throw(error(type_error(list, Terminals), _))
    ).

'$dcg_nonterminal'(Name, S0, S, Goal) :-
    (   var(Name)
    ->  throw(error(instantiation_error, _))
    ;   Name = Module:Inner
    ->  Goal = Module:InnerGoal,
        '$dcg_nonterminal'(Inner, S0, S, InnerGoal)
    ;   callable(Name)
    ->  Name =.. Parts,
        append(Parts, [S0, S], Extended),
        Goal =.. Extended
    ;   throw(error(type_error(callable, Name), _))
    ).

%!  phrase(:Body, ?List) is nondet.
%   The body of a grammar rule describes the whole list.
phrase(Body, List) :-
    phrase(Body, List, []).

%!  phrase(:Body, ?List, ?Rest) is nondet.
%   The body of a grammar rule describes the list up to Rest.
phrase(Body, List, Rest) :-
    (   var(Body)
    ->  throw(error(instantiation_error, context(phrase/3, _)))
    ;   '$dcg_input'(List),
        '$dcg_input'(Rest),
        '$dcg_body'(Body, List, Rest, Goal),
        call(Goal)
    ).

'$dcg_input'(List) :-
    (   ( var(List) ; List == [] ; List = [_|_] )
    ->  true
    ;   throw(error(type_error(list, List), context(phrase/3, _)))
    ).

%!  phrase_from_file(:Body, +File) is nondet.
%   The body of a grammar rule describes the codes of a file.
phrase_from_file(Body, File) :-
    phrase_from_file(Body, File, []).

%!  phrase_from_file(:Body, +File, +Options) is nondet.
%   The same, where Options may give the file's encoding(Name).
phrase_from_file(Body, File, Options) :-
    read_file_to_codes(File, Codes, Options),
    phrase(Body, Codes).

%!  phrase_from_stream(:Body, +Stream) is nondet.
%   The body of a grammar rule describes the codes that are left in a stream, which are read first.
phrase_from_stream(Body, Stream) :-
    read_stream_to_codes(Stream, Codes),
    phrase(Body, Codes).

% Learning in dialogue: the user gives examples, and says what is wrong with each clause.

%!  induce_clauses is det.
%   induce_incremental/0 if the setting `interactive` is true, and otherwise induce/0.
induce_clauses :- induce_clauses(_).

%!  induce_clauses(-Clauses) is det.
%   Like induce_clauses/0, and gives the theory.
induce_clauses(Clauses) :-
    (   setting(interactive, true)
    ->  induce_incremental(Clauses)
    ;   induce(Clauses)
    ).

%!  induce_incremental is det.
%   Asks for examples, learns a clause for each, and asks what to do with it.
induce_incremental :- induce_incremental(_).

%!  induce_incremental(-Clauses) is det.
%   Like induce_incremental/0, and gives the theory.
induce_incremental(Clauses) :-
    '$ask_for_example'(none),
    show(theory),
    '$theory'(Clauses).

'$ask_for_example'(Last) :-
    '$positives_left'(Left),
    (   ( memberchk(Last, Left), Number = Last ; Left = [Number|_] )
    ->  once(example(Number, pos, Default))
    ;   Default = none
    ),
    '$options'([ '"ok." to accept default example', 'Enter an example', 'ctrl-D or "none." to end' ]),
    format("    Response [default:~q] ?~n", [Default]),
    '$response'(Response),
    (   Response == ok
    ->  Example = Default
    ;   Example = Response
    ),
    (   Example == none
    ->  true
    ;   '$add_example'(pos, Example, Seed),
        sat(Seed),
        '$reduce_to_any',
        show(hypothesis)
    ->  '$ask_about_clause'(Seed, Next),
        '$ask_for_example'(Next)
    ;   '$ask_for_example'(Last)
    ).

% Next is the positive to offer next: the last one that was added.
'$ask_about_clause'(Seed, Next) :-
    '$options'([ '"ok." to accept clause',
                 '"prune." to prune clause and its refinements from the search',
                 '"overgeneral." to add clause as a constraint',
                 '"overgeneral because not(E)." to add E as a negative example',
                 '"overspecific." to add clause as a positive example',
                 '"overspecific because E." to add E as a positive example',
                 'any Aleph command',
                 'ctrl-D or "none." to end'
               ]),
    format("    Response?~n"),
    '$response'(Response),
    (   Response == none
    ->  Next = Seed
    ;   (   catch('$act_on'(Response, Added), error(Formal, Context),
                  ( print_message(error, error(Formal, Context)), fail ))
        ->  true
        ;   true
        ),
        (   var(Added)
        ->  '$ask_about_clause'(Seed, Next)
        ;   '$ask_about_clause'(Added, Next)
        )
    ).

'$act_on'(Response, Added) :-
    (   var(Response)
    ->  instantiation_error(Response)
    ;   Response == ok
    ->  addhyp
    ;   Response == prune
    ->  '$hypothesis_literals'(Literals),
        '$add_clause'(( prune(Clause) :- clause_to_list(Clause, Its), aleph_subsumes(Literals, Its) )),
        format("[added new prune statement]~n")
    ;   Response == overgeneral
    ->  '$hypothesis_literals'(Literals),
        '$add_clause'(( false :-
                            hypothesis(Head, Body, _),
                            goals_to_list(Body, Goals),
                            aleph_subsumes([Head|Goals], Literals) )),
        format("[added new constraint]~n")
    ;   Response = because(overgeneral, Denial),
        ( Denial = not(Example) ; Denial = (\+ Example) )
    ->  '$add_example'(neg, Example, _),
        format("[added new negative example]~n")
    ;   (   Response == overspecific
        ->  hypothesis(Head, Body, _),
            Example = (Head :- Body)
        ;   Response = because(overspecific, Example)
        )
    ->  '$add_example'(pos, Example, Added),
        format("[added new positive example]~n")
    ;   call(Response)
    ).

'$hypothesis_literals'([Head|Goals]) :-
    hypothesis(Head, Body, _),
    goals_to_list(Body, Goals).

% Fails if the user takes none of the splits.
'$ask_for_split'(Count, Number) :-
    format("    -> Select Split Number (or \"none.\")~n"),
    '$response'(Response),
    Response \== none,
    (   integer(Response),
        between(1, Count, Response)
    ->  Number = Response
    ;   '$ask_for_split'(Count, Number)
    ).

'$options'(Options) :-
    format("~n    Options:~n"),
    forall(member(Option, Options), format("        -> ~w~n", [Option])),
    nl.

% Reads until the text is a term. `not` is an operator meanwhile, as it is in Aleph's manual.
'$response'(Response) :-
    flush_output,
    (   current_op(Priority, Kind, not),
        memberchk(Kind, [fy, fx])
    ->  true
    ;   Priority-Kind = 0-fy
    ),
    setup_call_cleanup(op(900, fy, not), '$read_response'(Term), op(Priority, Kind, not)),
    (   Term == end_of_file
    ->  Response = none
    ;   Response = Term
    ).

'$read_response'(Term) :-
    catch(read(Term), error(syntax_error(Cause), Context),
          ( print_message(error, error(syntax_error(Cause), Context)), '$read_response'(Term) )).

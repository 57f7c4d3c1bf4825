% Names from YAP, Quintus and older versions of SWI-Prolog, which background knowledge still uses.

:- meta_predicate checklist(1, +), sublist(1, +, -), depth_bound_call(0, +), time_out(0, +, -),
    on_exception(?, 0, 0), all(?, 0, -).

%! checklist(:Goal, +List) is nondet.
%  The same as maplist/2.
checklist(Goal, List) :- maplist(Goal, List).

%! sublist(:Goal, +List, -Included) is det.
%  The same as include/3.
sublist(Goal, List, Included) :- include(Goal, List, Included).

%! sublist(?Part, +List) is nondet.
%  Part has some of the elements of List, in order.
sublist([], []).
sublist([Element|Part], [Element|List]) :- sublist(Part, List).
sublist(Part, [_|List]) :- sublist(Part, List).

%! suffix(?Back, ?List) is nondet.
%  List ends with Back.
suffix(Back, List) :- append(_, Back, List).

%! list_concat(+Lists, ?List) is nondet.
%  The same as append/2.
list_concat(Lists, List) :- append(Lists, List).

%! nth(?Index, ?List, ?Element, ?Rest) is nondet.
%  The same as nth1/4.
nth(Index, List, Element, Rest) :- nth1(Index, List, Element, Rest).

%! merge(+A, +B, -Merged) is det.
%  Merges two sorted lists, and keeps duplicates.
merge(A, B, Merged) :- append(A, B, Both), msort(Both, Merged).

%! merge_set(+A, +B, -Union) is det.
%  The same as ord_union/3.
merge_set(A, B, Union) :- ord_union(A, B, Union).

%! concat(?Start, ?End, ?Whole) is nondet.
%  The same as atom_concat/3.
concat(Start, End, Whole) :- atom_concat(Start, End, Whole).

%! atom_concat(+Parts, -Atom) is det.
%  The same as atomic_list_concat/2.
atom_concat(Parts, Atom) :- atomic_list_concat(Parts, Atom).

%! atomic_concat(+Parts, -Atom) is det.
%  The same as atomic_list_concat/2.
atomic_concat(Parts, Atom) :- atomic_list_concat(Parts, Atom).

%! atomic_concat(+Start, +End, -Atom) is det.
%  Joins two atoms, numbers or strings.
atomic_concat(Start, End, Atom) :- atomic_list_concat([Start, End], Atom).

%! number_atom(?Number, ?Atom) is semidet.
%  The same as atom_number(Atom, Number).
number_atom(Number, Atom) :- atom_number(Atom, Number).

%! string_to_list(?String, ?Codes) is det.
%  The same as string_codes/2.
string_to_list(String, Codes) :- string_codes(String, Codes).

%! write_ln(@Term) is det.
%  The same as writeln/1.
write_ln(Term) :- writeln(Term).

%! sformat(-String, +Format, +Arguments) is det.
%  The same as format(string(String), Format, Arguments).
sformat(String, Format, Arguments) :- format(string(String), Format, Arguments).

%! writef(+Format) is det.
%  The same as writef(Format, []).
writef(Format) :- writef(Format, []).

%! writef(+Format, +Arguments) is det.
%  Writes Format, with the next argument for each %w, %d or %p, and a new line for each \n or \l.
writef(Format, Arguments) :- atom_chars(Format, Chars), '$writef'(Chars, Arguments).

'$writef'([], _).
'$writef'([Char|Chars], Arguments) :-
    (   Char == '%', Chars = [Letter|Rest], memberchk(Letter, [w, d, p]), Arguments = [Term|Terms]
    ->  ( Letter == p -> print(Term) ; write(Term) ), '$writef'(Rest, Terms)
    ;   Char == (\), Chars = [Letter|Rest], memberchk(Letter, [n, l])
    ->  nl, '$writef'(Rest, Arguments)
    ;   put_char(Char), '$writef'(Chars, Arguments)
    ).

%! subsumes_chk(@General, @Specific) is semidet.
%  The same as subsumes_term/2.
subsumes_chk(General, Specific) :- subsumes_term(General, Specific).

%! free_variables(+Term, -Variables) is det.
%  The same as term_variables/2.
free_variables(Term, Variables) :- term_variables(Term, Variables).

%! variable_in_term(@Term, @Variable) is semidet.
%  Variable occurs in Term.
variable_in_term(Term, Variable) :- var(Variable), sub_var(Variable, Term).

%! ord_member(+Element, +Set) is semidet.
%  The same as ord_memberchk/2.
ord_member(Element, Set) :- ord_memberchk(Element, Set).

%! on_exception(?Catcher, :Goal, :Recovery) is nondet.
%  The same as catch(Goal, Catcher, Recovery).
on_exception(Catcher, Goal, Recovery) :- catch(Goal, Catcher, Recovery).

%! raise_exception(+Ball) is det.
%  The same as throw/1.
raise_exception(Ball) :- throw(Ball).

%! abs(+Number, -Magnitude) is det.
%  Magnitude is abs(Number).
abs(Number, Magnitude) :- Magnitude is abs(Number).

%! depth_bound_call(:Goal, +Limit) is nondet.
%  Calls Goal, in which a call nested more than Limit deep fails.
depth_bound_call(Goal, Limit) :-
    call_with_depth_limit(Goal, Limit, Result),
    Result \== depth_limit_exceeded.

%! time_out(:Goal, +Milliseconds, -Result) is semidet.
%  Proves Goal once. Result is success, or time_out if that takes too long.
time_out(Goal, Milliseconds, Result) :-
    catch(( call_with_time_limit(Milliseconds / 1000, Goal), Outcome = success ),
          time_limit_exceeded, Outcome = time_out),
    Result = Outcome.

%! yap_flag(+Flag, ?Value) is semidet.
%  Reads a Prolog flag if Value is unbound, and otherwise sets it.
yap_flag(Flag, Value) :-
    ( var(Value) -> current_prolog_flag(Flag, Value) ; set_prolog_flag(Flag, Value) ).

%! all(?Template, :Goal, -Instances) is semidet.
%  Like findall/3, but without repeats, and it fails if there is no solution.
all(Template, Goal, Instances) :-
    findall(Template, Goal, [First|Others]),
    list_to_set([First|Others], Instances).

%! set_prolog_stack(+Stack, +Option) is det.
%  Does nothing: the stacks grow up to the flag stack_limit.
set_prolog_stack(_, _).

%! main is semidet.
%  Calls the program's main/1 with the flag argv.
main :-
    (   current_predicate(main/1)
    ->  current_prolog_flag(argv, Arguments),
        call(main(Arguments))
    ;   existence_error(procedure, main/0)
    ).

% Directives of other systems. They are no predicates, since a task may use these everyday words.
'$foreign_directive'(unknown(Old, New)) :-
    current_prolog_flag(unknown, Old),
    ( New == trace -> set_prolog_flag(unknown, error) ; set_prolog_flag(unknown, New) ).
'$foreign_directive'(thread_local(Indicators)) :- dynamic(Indicators).
'$foreign_directive'(init(System)) :- memberchk(System, [swi, yap]).
'$foreign_directive'(encoding(_)).
'$foreign_directive'(expects_dialect(_)).
'$foreign_directive'(no_style_check(_)).
'$foreign_directive'(public(_)).
'$foreign_directive'(source).
'$foreign_directive'(no_source).

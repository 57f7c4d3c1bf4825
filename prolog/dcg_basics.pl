% Common nonterminals over lists of codes. Their names are everyday words, so they are defined
% only by use_module(library(dcg/basics)).

:- module(dcg_basics, [
    white//0, whites//0, blank//0, blanks//0, nonblank//1, nonblanks//1, blanks_to_nl//0,
    string//1, string_without//2, digit//1, digits//1, integer//1, float//1, number//1,
    eos//0, eol//0, remainder//1
]).

white --> of_type(white, _).
whites --> run(white, _).
blank --> of_type(space, _).
blanks --> run(space, _).
nonblank(Code) --> of_type(graph, Code).
nonblanks(Codes) --> run(graph, Codes).
digit(Code) --> of_type(digit, Code).
digits(Codes) --> run(digit, Codes).

of_type(Type, Code) --> [Code], { nonvar(Code), code_type(Code, Type) }.

run(Type, [Code|Codes]) --> of_type(Type, Code), !, run(Type, Codes).
run(_, []) --> [].

blanks_to_nl --> ( "\n" -> [] ; blank -> blanks_to_nl ; eos ).

eos([], []).

eol --> ( "\n" -> [] ; "\r\n" -> [] ; eos ).

remainder(Rest, Rest, []).

string([]) --> [].
string([Code|Codes]) --> [Code], string(Codes).

string_without(Ends, Codes) --> { string_codes(Ends, EndCodes) }, up_to(EndCodes, Codes).

up_to(Ends, [Code|Codes]) --> [Code], { \+ memberchk(Code, Ends) }, !, up_to(Ends, Codes).
up_to(_, []) --> [].

integer(Integer) --> { nonvar(Integer) }, !, written(Integer).
integer(Integer) --> signed(Codes, []), { number_codes(Integer, Codes) }.

float(Float) --> { nonvar(Float) }, !, written(Float).
float(Float) --> number(Number), { Float is float(Number) }.

number(Number) --> { nonvar(Number) }, !, written(Number).
number(Number) -->
    signed(Codes, Fraction),
    ( ".", some_digits(Decimals, Exponent) -> { Fraction = [0'.|Decimals] } ; { Fraction = Exponent } ),
    ( ( "e" ; "E" ), signed(Power, []) -> { Exponent = [0'e|Power] } ; { Exponent = [] } ),
    { number_codes(Number, Codes) }.

signed(Codes, Tail) -->
    ( "-" -> { Codes = [0'-|Digits] } ; "+" -> { Codes = Digits } ; { Codes = Digits } ),
    some_digits(Digits, Tail).

some_digits([First|Codes], Tail) --> digit(First), digits(Rest), { append(Rest, Tail, Codes) }.

written(Number, Codes, Tail) :- number_codes(Number, Own), append(Own, Tail, Codes).

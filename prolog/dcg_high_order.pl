% Nonterminals that take other nonterminals. Their names are everyday words, so they are defined
% only by use_module(library(dcg/high_order)).

:- module(dcg_high_order, [
    sequence//2, sequence//3, sequence//5, optional//2, foreach//2, foreach//3
]).

:- meta_predicate
    sequence(3, ?, ?, ?), sequence(3, //, ?, ?, ?), sequence(//, 3, //, //, ?, ?, ?),
    optional(//, //, ?, ?), foreach(0, //, ?, ?), foreach(0, //, //, ?, ?).

% The longest sequence comes first.
sequence(Element, [Item|Items]) --> call(Element, Item), sequence(Element, Items).
sequence(_, []) --> [].

% A separator commits to another element.
sequence(Element, Separator, [Item|Items]) -->
    call(Element, Item),
    (   { Items = [_|_] }, Separator
    ->  !, sequence(Element, Separator, Items)
    ;   { Items = [] }, !
    ).
sequence(_, _, []) --> [].

sequence(Start, Element, Separator, End, Items) -->
    Start, sequence(Element, Separator, Items), End, !.

optional(Match, Default) --> ( Match -> [] ; Default ).

foreach(Generator, Element) --> foreach(Generator, Element, []).

foreach(Generator, Element, Separator) -->
    { term_variables(Generator, Own),
      term_variables(Own-Element-Separator, All),
      append(Own, Shared, All),
      findall(Shared-Element, Generator, Instances)
    },
    instances(Instances, Shared, Separator).

instances([], _, _) --> [].
instances([Shared-Element|Instances], Shared, Separator) -->
    Element,
    ( { Instances == [] } -> [] ; Separator, instances(Instances, Shared, Separator) ).

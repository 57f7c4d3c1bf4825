% A task has three files with one stem:
%
%   .b   this file: what a rule may look like, and what is known
%   .f   positive examples, which the rules should prove
%   .n   negative examples, which they should not
%
% This one asks which dishes are spicy. Put your own names and facts in their place.

% 1. MODES say what a rule may look like. In each argument,
%
%   +type   is a variable that the rule already has
%   -type   is a new variable
%   #type   is a constant, taken from the data
%
% Types are names of your choice, and only variables of one type are joined.
% The first argument is the recall: how many answers to try, or * for all.

:- modeh(1, spicy(+dish)).                      % the head: what to learn
:- modeb(*, contains(+dish, -ingredient)).      % the body: a dish has many ingredients
:- modeb(1, kind(+ingredient, #kind)).          % an ingredient is of one kind
:- modeb(1, served_cold(+dish)).

% 2. DETERMINATIONS say which predicates the rules for spicy/1 may call.

:- determination(spicy/1, contains/2).
:- determination(spicy/1, kind/2).
:- determination(spicy/1, served_cold/1).

% 3. SETTINGS bound the search. These are the defaults; --set NAME=VALUE overrides one.

:- set(clauselength, 4).    % the most literals in a rule, with its head
:- set(noise, 0).           % the negatives that a rule may cover: raise it for real data
:- set(minpos, 1).          % the positives that a rule must cover

% 4. BACKGROUND KNOWLEDGE is any Prolog program: rules as well as facts.

contains(Dish, Ingredient) :- recipe(Dish, Ingredients), member(Ingredient, Ingredients).

recipe(arrabbiata, [pasta, tomato, cayenne]).
recipe(salsa, [tomato, onion, jalapeno]).
recipe(jerk_chicken, [chicken, habanero, thyme]).
recipe(kimchi, [cabbage, gochugaru, garlic]).
recipe(pesto, [pasta, basil, garlic]).
recipe(gazpacho, [tomato, onion, cucumber]).
recipe(roast_chicken, [chicken, thyme]).
recipe(coleslaw, [cabbage, carrot]).

kind(cayenne, chilli).
kind(gochugaru, chilli).
kind(habanero, chilli).
kind(jalapeno, chilli).
kind(basil, herb).
kind(thyme, herb).
kind(garlic, bulb).
kind(onion, bulb).

served_cold(coleslaw).
served_cold(gazpacho).
served_cold(kimchi).
served_cold(salsa).

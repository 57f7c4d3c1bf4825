% Written by hornbeam import, for you to edit. Checksums as written: 15d339c6 53a9aeb2 441895ee 2ce3a70d

% Settings

:- set(minimal_cases, 2).        % the fewest examples in a leaf
:- set(max_lookahead, 2).        % a test may follow this many literals with one more
:- set(confidence_level, 0.25).  % the lower, the more a tree is pruned
:- set(noise, inf).              % a rule may cover negatives...
:- set(minacc, 0.7).             % ...while this share of what it covers is positive
:- set(minpos, 2).               % the fewest positives that a rule covers
:- set(i, 3).                    % the longest chain of literals
:- set(clauselength, 6).         % the most literals in a rule, with its head
:- set(evalfn, wracc).           % a rule's score allows for how common the class is
:- set(search, heuristic).       % the most promising rules are refined first
:- set(samplesize, 5).           % each rule is the best of those from this many examples
:- set(prune_rules, true).       % a rule goes if the others cover all its positives

% Modes: +type is a row or a value that a rule already has, -type a new one, #type a constant.

:- modeh(1, members_stays(+members)).

:- modeb(1, members_joined(+members, -members_joined)).
:- modeb(1, lteq(+members_joined, #members_joined)).
:- modeb(1, gteq(+members_joined, #members_joined)).
:- modeb(1, members_born(+members, -members_born)).
:- modeb(1, lteq(+members_born, #members_born)).
:- modeb(1, gteq(+members_born, #members_born)).
:- modeb(20, visits_member(-visits, +members)).
:- modeb(1, members_visits_count(+members, -members_visits_count)).
:- modeb(1, lteq(+members_visits_count, #members_visits_count)).
:- modeb(1, gteq(+members_visits_count, #members_visits_count)).

:- modeb(1, visits_seen(+visits, -visits_seen)).
:- modeb(1, lteq(+visits_seen, #visits_seen)).
:- modeb(1, gteq(+visits_seen, #visits_seen)).

:- determination(members_stays/1, members_joined/2).
:- determination(members_stays/1, lteq/2).
:- determination(members_stays/1, gteq/2).
:- determination(members_stays/1, members_born/2).
:- determination(members_stays/1, visits_member/2).
:- determination(members_stays/1, members_visits_count/2).
:- determination(members_stays/1, visits_seen/2).

% Background. The date 2024-01-31 is the number 20240131, and at 14:30 it is 20240131.143.

lteq(Value, Limit) :- ( var(Limit) -> Limit = Value ; Value =< Limit ).
gteq(Value, Limit) :- ( var(Limit) -> Limit = Value ; Value >= Limit ).

:- ensure_loaded('club.facts.pl').

% The schema, by which new tables are read and SQL is written. To change it, import again.

hornbeam_schema(column(members, id, identifier)).
hornbeam_schema(column(members, joined, date(dmy, plain), members_joined)).
hornbeam_schema(column(members, born, date(dmy, formatted), members_born)).
hornbeam_schema(column(members, stays, category([no, yes]))).
hornbeam_schema(key(members, [id])).
hornbeam_schema(column(visits, member_id, identifier)).
hornbeam_schema(column(visits, seen, date(any, plain), visits_seen)).
hornbeam_schema(key(visits, [])).
hornbeam_schema(join(visits, [member_id], members, [id], visits_member, members_visits_count)).
hornbeam_schema(target(members, stays, members_stays, [yes, no])).

:- modeb(1, is_recent(+members)).
:- determination(members_stays/1, is_recent/1).
is_recent(Member) :- members_joined(Member, Date), Date >= 20210610.

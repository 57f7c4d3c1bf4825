% Learnt by Hornbeam. Load it after the background knowledge.
hornbeam_model([
   format(1),
   kind(tree),
   task('club.b'),
   target(members_stays(input)),
   notation(bare),
   classes([pos,neg]),
   schema(column(members,id,identifier)),
   schema(column(members,joined,date(dmy,plain),members_joined)),
   schema(column(members,born,date(dmy,formatted),members_born)),
   schema(column(members,stays,category([no,yes]))),
   schema(key(members,[id])),
   schema(column(visits,member_id,identifier)),
   schema(column(visits,seen,date(any,plain),visits_seen)),
   schema(key(visits,[])),
   schema(join(visits,[member_id],members,[id],visits_member,members_visits_count)),
   schema(target(members,stays,members_stays,[yes,no]))]).

members_stays(A) :-
   is_recent(A), (visits_member(B,A),visits_seen(B,C),lteq(C,20220301.1339)), !.
members_stays(A) :-
   is_recent(A), !, fail.
members_stays(_) :-
   fail.

% The training examples in each rule or leaf. If a clause is changed, they are counted again.
hornbeam_counts([[12,12,0],[5,0,5],[23,1,22]]).
hornbeam_end('cad2c7b8484d620b').

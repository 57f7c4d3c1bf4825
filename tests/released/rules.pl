% Learnt by Hornbeam. Load it after the background knowledge.
hornbeam_model([
   format(1),
   kind(rules),
   task('club.b'),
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
   visits_member(B,A), visits_seen(B,C), lteq(C,20220301.1336), is_recent(A).

% The training examples in each rule or leaf. If a clause is changed, they are counted again.
hornbeam_counts([[11,0],[2,27]]).
hornbeam_end('f00def4da9630f7f').

pos(last_of([k], k)).
pos(last_of([o,a,k], k)).
pos(last_of([b,i,r,c,h], h)).
pos(last_of([h,o,r,n,b,e,a,m], m)).
neg(last_of([o,a,k], o)).
neg(last_of([o,a,k], a)).
neg(last_of([b,i,r,c,h], c)).
neg(last_of([e,l,m], z)).

int: nurses; int: days; int: fewest; int: most_nights; array[1..3, 1..days] of int: need;
array[int, 1..2] of int: leave; array[int, 1..3] of int: wishes; array[1..nurses] of int: night_dislike;
array[1..nurses, 1..days] of var 0..3: x; % off, early, late, night
constraint forall(d in 1..days)(global_cardinality(x[.., d], [1, 2, 3], need[.., d]));
constraint forall(a in index_set_1of2(leave))(x[leave[a, 1] + 1, leave[a, 2] + 1] = 0);
constraint forall(n in 1..nurses)(
  days - how_many(x[n, ..], 0) in fewest..fewest + 1 /\ how_many(x[n, ..], 3) <= most_nights
  /\ forall(d in 2..days)(x[n, d - 1] = 3 -> x[n, d] in {0, 3})
  /\ forall(d in 2..days)(x[n, d - 1] = 2 -> x[n, d] != 1)
  /\ forall(d in 5..days)(exists(k in 0..4)(x[n, d - k] = 0)));
solve :: branch(x) minimize
  sum(w in index_set_1of2(wishes))(wishes[w, 3] * (x[wishes[w, 1] + 1, wishes[w, 2] + 1] != 0))
  + 3 * sum(n in 1..nurses, d in 2..days where d mod 7 = 0)((x[n, d - 1] = 0) != (x[n, d] = 0))
  + sum(n in 1..nurses)(night_dislike[n] * how_many(x[n, ..], 3));

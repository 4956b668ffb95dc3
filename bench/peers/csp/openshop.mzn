int: n; int: horizon; array[1..n, 1..n] of int: duration;
array[1..n, 1..n] of var 0..horizon: x;
constraint forall(i in 1..n)(
  disjunctive(x[i, ..], duration[i, ..]) /\ disjunctive(x[.., i], duration[.., i]));
array[int] of var bool: first =
  [ordered(x[a, b], duration[a, b], x[a, c], duration[a, c]) | a, b, c in 1..n where b < c] ++
  [ordered(x[b, a], duration[b, a], x[c, a], duration[c, a]) | a, b, c in 1..n where b < c];
solve :: seq_search([branch(first), earliest(x)]) minimize max(j, m in 1..n)(x[j, m] + duration[j, m]);

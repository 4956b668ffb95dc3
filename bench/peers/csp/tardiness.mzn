int: n; int: horizon; array[1..n] of int: duration; array[1..n] of int: release;
array[1..n] of int: due; array[1..n] of int: price;
array[1..n] of var 0..horizon: x;
constraint forall(j in 1..n)(x[j] >= release[j]) /\ disjunctive(x, duration);
array[int] of var bool: first = [ordered(x[a], duration[a], x[b], duration[b]) | a, b in 1..n where a < b];
solve :: seq_search([branch(first), earliest(x)])
  minimize sum(j in 1..n)(price[j] * max(0, x[j] + duration[j] - due[j]));

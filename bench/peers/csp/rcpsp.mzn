int: n; int: horizon; array[1..n] of int: duration; array[int] of int: capacity;
array[int, 1..n] of int: demand; array[int, 1..2] of int: before;
array[1..n] of var 0..horizon: x;
constraint forall(p in index_set_1of2(before))(
  x[before[p, 1] + 1] + duration[before[p, 1] + 1] <= x[before[p, 2] + 1]);
constraint forall(r in index_set(capacity))(cumulative(x, duration, demand[r, ..], capacity[r]));
solve :: branch(x) minimize max(i in 1..n)(x[i] + duration[i]);

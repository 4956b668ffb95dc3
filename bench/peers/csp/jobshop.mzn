int: jobs; int: machines; int: horizon;
array[1..jobs, 1..machines] of int: machine;
array[1..jobs, 1..machines] of int: duration;
array[1..jobs, 1..machines] of var 0..horizon: x;
constraint forall(j in 1..jobs, k in 2..machines)(x[j, k - 1] + duration[j, k - 1] <= x[j, k]);
array[int] of var int: start = array1d(x);
array[int] of int: lasts = array1d(duration);
array[int] of int: on = array1d(machine);
constraint forall(m in 0..machines - 1)(disjunctive(
  [start[i] | i in index_set(on) where on[i] = m], [lasts[i] | i in index_set(on) where on[i] = m]));
array[int] of var bool: first = [
  ordered(start[a], lasts[a], start[b], lasts[b]) | a, b in index_set(on) where a < b /\ on[a] = on[b]];
solve :: seq_search([branch(first), earliest(x)])
  minimize max(j in 1..jobs)(x[j, machines] + duration[j, machines]);

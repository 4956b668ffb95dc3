int: n; array[int, int] of int: met_by; array[1..n] of int: cost;
array[1..n] of var bool: x;
constraint forall(r in index_set_1of2(met_by))(exists(s in met_by[r, ..])(x[s + 1]));
solve :: branch(reverse(sort_by(x, cost))) minimize sum(s in 1..n)(cost[s] * x[s]);

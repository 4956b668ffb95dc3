int: n; array[int, 1..3] of int: traffic; array[1..n, 1..n] of int: km;
array[0..n - 1] of var 1..n: x;
constraint all_different_int(x);
solve :: branch(x)
  minimize sum(t in index_set_1of2(traffic))(traffic[t, 3] * km[x[traffic[t, 1]], x[traffic[t, 2]]]);

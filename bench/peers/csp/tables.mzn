int: n; int: values; array[int, 1..4] of int: scope; array[int, int, 1..4] of int: rows;
array[0..n - 1] of var 0..values - 1: x;
constraint forall(c in index_set_1of2(scope))(table_int([x[i] | i in scope[c, ..]], rows[c, .., ..]));
solve :: branch(x) satisfy;

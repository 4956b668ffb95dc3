int: n; int: colours; array[int, 1..2] of int: edges;
array[0..n - 1] of var 1..colours: x;
constraint forall(e in index_set_1of2(edges))(x[edges[e, 1]] != x[edges[e, 2]]);
solve :: branch(x) satisfy;

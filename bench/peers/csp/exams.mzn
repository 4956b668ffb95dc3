int: n; int: periods; int: rooms; array[int, 1..3] of int: shared;
array[0..n - 1] of var 1..periods: x;
constraint forall(s in index_set_1of2(shared))(x[shared[s, 1]] != x[shared[s, 2]]);
constraint forall(p in 1..periods)(how_many(x, p) <= rooms);
solve :: branch(x)
  minimize sum(s in index_set_1of2(shared))(shared[s, 3] * (abs(x[shared[s, 1]] - x[shared[s, 2]]) <= 1));

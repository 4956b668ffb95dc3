int: n;
array[1..n] of var 0..n * n: x;
constraint x[1] = 0 /\ forall(i in 2..n)(x[i - 1] < x[i]);
constraint all_different_int(i, j in 1..n where i < j)(x[j] - x[i]) :: bounds;
constraint x[2] - x[1] < x[n] - x[n - 1];
solve :: branch(x) minimize x[n];

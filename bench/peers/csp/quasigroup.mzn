int: n; array[1..n, 1..n] of int: given;
array[1..n, 1..n] of var 1..n: x;
constraint forall(r, c in 1..n where given[r, c] > 0)(x[r, c] = given[r, c]);
constraint forall(i in 1..n)(all_different_int(x[i, ..]) :: domain /\ all_different_int(x[.., i]) :: domain);
solve :: branch(x) satisfy;

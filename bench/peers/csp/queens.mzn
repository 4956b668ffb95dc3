int: n;
array[1..n] of var 1..n: x;
constraint forall(slope in -1..1)(all_different_int(i in 1..n)(x[i] + slope * i));
solve :: branch(x) satisfy;

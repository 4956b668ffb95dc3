int: n; array[int, 1..n] of int: words;
array[1..n, 1..n] of var 0..25: x;
constraint forall(i in 1..n)(table_int(x[i, ..], words) /\ table_int(x[.., i], words));
constraint x[1, 2] != x[2, 1];
solve :: branch(x) satisfy;

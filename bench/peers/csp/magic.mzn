int: n; int: total;
array[1..n, 1..n] of var 1..n * n: x;
constraint all_different_int(array1d(x));
constraint forall(i in 1..n)(sum(x[i, ..]) = total /\ sum(x[.., i]) = total);
constraint sum(i in 1..n)(x[i, i]) = total /\ sum(i in 1..n)(x[i, n + 1 - i]) = total;
solve :: branch(x) satisfy;

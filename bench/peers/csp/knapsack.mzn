int: n; array[int] of int: room; array[int, 1..n] of int: weight; array[1..n] of int: profit;
array[1..n] of var 0..1: x;
constraint forall(k in index_set(room))(sum(i in 1..n)(weight[k, i] * x[i]) <= room[k]);
solve :: branch(reverse(sort_by(x, profit))) maximize sum(i in 1..n)(profit[i] * x[i]);

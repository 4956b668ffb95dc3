int: n; int: kinds; array[1..kinds] of int: wanted; array[int, 1..kinds] of int: has;
array[int] of int: most; array[int] of int: span;
array[1..n] of var 1..kinds: x;
constraint global_cardinality(x, [k | k in 1..kinds], wanted);
constraint forall(o in index_set(most))(
  let {array[1..n] of var 0..1: option = [has[o, x[i]] | i in 1..n]} in
  forall(i in 0..n - span[o])(sum(j in 1..span[o])(option[i + j]) <= most[o]));
solve :: branch(x) satisfy;

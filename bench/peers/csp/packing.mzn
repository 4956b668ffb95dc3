int: n; int: bins; int: room; array[1..n] of int: size;
array[1..n] of var 1..bins: x;
array[1..bins] of var 0..room: load;
array[1..n] of var int: largest_first = reverse(sort_by(x, size));
constraint bin_packing_load(load, x, size) /\ forall(b in 2..bins)(value_precede_int(b - 1, b, largest_first));
solve :: branch(largest_first) minimize max(x);

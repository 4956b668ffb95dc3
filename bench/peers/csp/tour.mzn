int: n; array[1..n, 1..n] of int: distance;
array[1..n] of var 1..n: x;
array[1..n] of var int: leg = [distance[i, x[i]] | i in 1..n];
constraint circuit(x);
solve :: seq_search([branch(leg), branch(x)]) minimize sum(leg);

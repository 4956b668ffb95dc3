int: n; int: agents; array[1..agents] of int: room;
array[1..n, 1..agents] of int: need; array[1..n, 1..agents] of int: cost;
array[1..n] of var 1..agents: x;
array[1..n] of var int: paid = [cost[j, x[j]] | j in 1..n];
constraint forall(a in 1..agents)(sum(j in 1..n)(need[j, a] * (x[j] = a)) <= room[a]);
solve :: seq_search([branch(paid), branch(x)]) minimize sum(paid);

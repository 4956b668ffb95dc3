int: sites; int: n; array[1..n] of int: demand; array[1..sites] of int: room;
array[1..sites] of int: rent; array[1..n, 1..sites] of int: cost;
array[1..n] of var 1..sites: x;
array[1..sites] of var bool: used;
array[1..n] of var int: paid = [cost[c, x[c]] | c in 1..n];
constraint forall(c in 1..n)(used[x[c]]) /\ bin_packing_capa(room, x, demand);
solve :: seq_search([branch(used), branch(paid), branch(x)])
  minimize sum(paid) + sum(w in 1..sites)(rent[w] * used[w]);

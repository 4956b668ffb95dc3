int: vans; int: stops; int: capacity; array[1..stops] of int: place; array[1..stops] of int: parcels;
array[int, int] of int: km;
array[1..stops] of var 1..stops: x;
array[1..stops] of var 0..capacity: load;
array[1..stops] of var int: leg = [[km[place[i] + 1, p + 1] | p in place][x[i]] | i in 1..stops];
constraint circuit(x) /\ forall(v in 1..vans)(load[v] = 0);
constraint forall(i in 1..stops, j in vans + 1..stops)(x[i] = j -> load[j] = load[i] + parcels[j]);
solve :: seq_search([branch(leg), branch(x)]) minimize sum(leg);

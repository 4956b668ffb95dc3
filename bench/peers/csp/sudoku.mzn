include "quasigroup.mzn";
constraint forall(r, c in {0, 3, 6})(all_different_int(i, j in 1..3)(x[r + i, c + j]) :: domain);

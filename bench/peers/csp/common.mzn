% What every model may use. The data says which variable and which value `branch` tries first.
% Gecode 6.2's library predates MiniZinc's "globals.mzn", so its propagators are named one by one.
include "gecode.mzn";
include "all_different_int.mzn";
include "bin_packing_capa.mzn";
include "circuit.mzn";
include "cumulative.mzn";
include "global_cardinality.mzn";
include "table_int.mzn";
include "value_precede_int.mzn";

predicate disjunctive(array[int] of var int: starts, array[int] of int: durations) =
  cumulative(starts, durations, [1 | d in durations], 1);
function var int: how_many(array[int] of var int: xs, int: value) = sum(x in xs)(x = value);

ann: which_variable;
ann: which_value;
function ann: branch(array[$I] of var int: xs) = int_search(array1d(xs), which_variable, which_value);
function ann: branch(array[$I] of var bool: xs) = bool_search(array1d(xs), which_variable, which_value);
function ann: earliest(array[$I] of var int: xs) = int_search(array1d(xs), smallest, indomain_min);

% Keeps two tasks apart, and tells whether the first is first.
function var bool: ordered(var int: a, int: a_lasts, var int: b, int: b_lasts) :: promise_total =
  let {var bool: is_first; constraint is_first <-> a + a_lasts <= b; constraint not is_first <-> b + b_lasts <= a}
  in is_first;

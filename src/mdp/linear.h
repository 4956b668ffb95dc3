/* mdp/linear.h: the values of a chain, an MDP with one choice in each state.
 * They solve (I - discount P) values = rewards. At discount 1 play must be able to end from every
 * state. */
#pragma once
#include "model/sparse.h"

/* What elimination would take: multiplications, or INFINITY if those are more than `most`. */
double sd_elimination_cost(const sd_sparse *chain, double most);

/* Gaussian elimination within the matrix's profile, which is cheap for small and banded chains.
 * Each pivot is found as a sum, without cancellation (Grassmann, Taksar and Heyman 1985), so it is
 * accurate however near 1 the discount is. */
sd_status sd_eliminate(sd_run *run, const sd_sparse *chain, double discount, double *values);

/* Improves `values` until no backup would move one by more than `target`, rounding allowing, or for
 * about `most_sweeps`. BiCGSTAB (van der Vorst 1992) on Gauss-Seidel sweeps that run against the
 * likeliest moves; where that stalls, the sweeps alone, which always converge. */
sd_status sd_krylov_solve(sd_run *run, const sd_sparse *chain, double discount, double target,
                          double most_sweeps, double *values, bool *is_solved);

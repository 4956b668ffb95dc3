/* The declaration of the `csp` kind. */
#include "protocol/csp/task.h"

static const sd_type assignment_type = {
    SD_FORM_MAP, "csp_assignment",
    "A value for each variable; for one with a shape, nested arrays.", .items = &sd_any};

static const sd_type culprits_type = {
    SD_FORM_ARRAY, "csp_culprits",
    .items =
        SD_OBJECT({"pointer", &sd_string, "The place of the entry in its model's document.",
                   .required = true},
                  {"name", &sd_string, "Its name, if it has one."},
                  {"for", SD_ARRAY(SD_MAP(&sd_any)),
                   "The bindings at fault; empty if the entry has no `for`.", .required = true})};

static const sd_field request[] = {
    {"solutions", SD_EITHER(SD_INTEGER(1, 1e15), SD_CHOICE("all", "count")),
     "How many solutions to list, or `count` to count them all. With an objective, the best come "
     "first.",
     "1"},
    {"fix", &assignment_type, "Values to pin. Arrays may hold null."},
    {"hint", &assignment_type,
     "A warm start, in the form of `fix`. The answer is never worse than a hint that is a "
     "solution."},
    {0},
};

static const sd_field result[] = {
    {"assignment", &assignment_type, "A solution; with an objective, the best that was found."},
    {"objective", &sd_number, "The objective of `assignment`, with its penalties."},
    {"bound", &sd_number, "No solution has a better objective."},
    {"violated", &culprits_type, "The soft constraints that `assignment` breaks."},
    {"count", SD_EITHER(&sd_integer, &sd_string),
     "How many solutions were listed or counted; past 2^53, a string of digits."},
    {"complete", &sd_boolean, "Whether it is proved that there are no others."},
    {"assignments", SD_ARRAY(&assignment_type), "The solutions that were listed."},
    {"objectives", SD_ARRAY(&sd_number), "The objective of each of `assignments`."},
    {"domains", SD_MAP(SD_ARRAY(&sd_any)),
     "After `consistency`: the values left to each variable, nested as its shape is."},
    {"conflict_minimal", &sd_boolean,
     "With `conflict`: false if a limit was reached before every spare part of it was dropped."},
    {0},
};

static const sd_field extras[] = {
    {"conflict", &culprits_type,
     "When infeasible: constraints that cannot hold together under the domains and `fix`."},
    {"structure",
     SD_OBJECT({"components", SD_ARRAY(SD_ARRAY(&sd_string)),
                "The variables of each independent subproblem."},
               {"cutset", SD_ARRAY(&sd_string), "Variables whose removal leaves a forest."},
               {"width", &sd_integer, "Of a tree decomposition: its largest bag, less one."}),
     "The shape of the constraint graph, in which fixed variables have no edges."},
    {0},
};

static const sd_field stats[] = {
    {"variables", &sd_integer, "Scalar variables."},
    {"constraints", &sd_integer, "Hard constraints, after grounding."},
    {"nodes", &sd_integer, "Assignments, decisions or moves: what `limits.nodes` limits."},
    {"backtracks", &sd_integer, "Dead ends."},
    {"propagations", &sd_integer, "Revisions of an arc, messages, or runs of a propagator."},
    {"learned", &sd_integer, "Clauses or nogoods, if there were any."},
    {"restarts", &sd_integer, "Restarts, if there were any."},
    {"generations", &sd_integer, "Generations of `genetic`."},
    {0},
};

const sd_kind sd_csp_kind = {
    "csp",
    "Finds an assignment that meets every constraint, the best one, or the reason why there is "
    "none.",
    .algorithms = sd_csp_algorithms,
    .request = request,
    .result = result,
    .extras = extras,
    .stats = stats,
    .task_size = sizeof(sd_csp_task),
    .prepare = sd_csp_prepare,
    .solve = sd_csp_solve,
    .write_stats = sd_csp_write_stats,
    .write = sd_csp_write,
};

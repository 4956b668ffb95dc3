/* The declaration of the `mdp` kind. */
#include "protocol/mdp/listing.h"
#include "protocol/mdp/task.h"

static const sd_field params[] = {
    {"tolerance", SD_NUMBER(0, INFINITY),
     "The `error_bound` to reach. Where rounding forbids that, the work stops at the rounding "
     "floor.",
     "1e-6", SD_INTO(sd_mdp_goal, tolerance)},
    {0},
};

#define ENGINE(job, method)                                                                        \
    .params = params, .engine = &(const sd_mdp_engine) { job, method }
#define OPTIMAL "Values within `error_bound` of the optimal ones, and a policy that earns them."

static const sd_algorithm algorithms[] = {
    {"auto",
     "Chooses by the model's structure: elimination, modified policy iteration, or ordered sweeps, "
     "one component at a time. Given `policy` it evaluates that; given only `values` it extracts a "
     "policy.",
     OPTIMAL, ENGINE(SD_MDP_JOB_SOLVE, SD_MDP_AUTO)},
    {"value_iteration",
     "Backs up every state from the last sweep's values, starting from zero or from `values`.",
     OPTIMAL, ENGINE(SD_MDP_JOB_SOLVE, SD_MDP_VALUE_ITERATION)},
    {"q_value_iteration", "Value iteration that keeps, and traces, a value for each action.",
     OPTIMAL, ENGINE(SD_MDP_JOB_SOLVE, SD_MDP_Q_VALUE_ITERATION)},
    {"policy_iteration",
     "Solves for a policy's values and improves it, until it is stable. Starts from `policy`, or "
     "from each state's first action.",
     OPTIMAL, ENGINE(SD_MDP_JOB_SOLVE, SD_MDP_POLICY_ITERATION)},
    {"policy_evaluation", "The values of following `policy`. A trace shows them sweep by sweep.",
     "Values within `error_bound` of the policy's own.", ENGINE(SD_MDP_JOB_EVALUATE, SD_MDP_AUTO)},
    {"policy_extraction", "Looks one step ahead from each state to `values`, and picks the best.",
     "A greedy policy; `error_bound` says how far the given values are from the optimal ones.",
     ENGINE(SD_MDP_JOB_SOLVE, SD_MDP_EXTRACTION)},
    {"expectimax",
     "Searches the tree below `start`, to the `horizon` if there is one, without listing the "
     "states.",
     "The value at `start`, within `error_bound`, and the best action there.",
     ENGINE(SD_MDP_JOB_SEARCH, SD_MDP_AUTO)},
    {0},
};

static const sd_field request[] = {
    {"discount", SD_NUMBER(0, INFINITY),
     "What a reward is worth for each step that it is put off: 0 to 1, or more with a `horizon`.",
     .required = true},
    {"horizon", SD_INTEGER(0, 1e15), "How many steps are left. Without it, play has no limit."},
    {"start", &sd_state_type,
     "The state at which to report `value` and `action`. By default the model's own, if it has "
     "one."},
    {"policy", &sd_policy_type,
     "A per-state map of actions: the policy to evaluate, or for `policy_iteration` to start "
     "from."},
    {"values", SD_STATE_MAP(&sd_number),
     "A per-state map: the values to extract a policy from, or for value iteration to start from."},
    {"states", &sd_states_type, "The states to which arrays `policy` and `values` run parallel."},
    {0},
};

static const sd_field result[] = {
    {"value", &sd_number, "The value of `start`."},
    {"action", &sd_label_type, "The action to take at `start`, unless that is terminal."},
    {"error_bound", &sd_number,
     "A proved bound on the distance of any value from the truth. Absent if none is known."},
    {"states", &sd_listed_states_type,
     "Every state; on `rules`, those that can be reached from `start`; after a search, just "
     "`start`."},
    {"values", &sd_listed_values_type, "The value of each of `states`."},
    {"policy", &sd_listed_policy_type,
     "The action for each of `states`; null where play has ended."},
    {"policies", SD_ARRAY(&sd_listed_policy_type),
     "With a `horizon`: entry k is the policy with k + 1 steps left."},
    {0},
};

static const sd_field extras[] = {
    {"q_values", &sd_listed_q_values_type, "For each of `states`, the value of each action."},
    {0},
};

static const sd_field stats[] = {
    {"states", &sd_integer, "How many states were listed."},
    {"transitions", &sd_integer, "How many outcomes lead from one of them to another."},
    {"backups", &sd_integer, "How many times a state's value was worked out."},
    {"depth", &sd_integer, "How many steps ahead a search or a horizon's induction looked."},
    {0},
};

const sd_kind sd_mdp_kind = {
    .name = "mdp",
    .help =
        "Solves a Markov decision process: each state's value, with a proved bound on its error, "
        "and a policy that earns it.",
    .algorithms = algorithms,
    .request = request,
    .result = result,
    .extras = extras,
    .stats = stats,
    .task_size = sizeof(sd_mdp_task),
    .prepare = sd_mdp_task_prepare,
    .solve = sd_mdp_task_solve,
    .write_stats = sd_mdp_task_write_stats,
    .write = sd_mdp_task_write,
};

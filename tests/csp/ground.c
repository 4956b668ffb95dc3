/* What model/csp/model.h promises to solvers. */
#include "../support/process.h"
#include "../support/request.h"
#include "../support/suite.h"
#include "brute_force.h"
#include "model/csp/bounds.h"
#include "model/csp/evaluate.h"
#include "protocol/csp/task.h"

static bool is_within(bool is_real, sd_csp_value x, sd_csp_value min, sd_csp_value max) {
    return is_real ? x.real >= min.real && x.real <= max.real
                   : x.integer >= min.integer && x.integer <= max.integer;
}

static bool is_well_formed(const sd_csp_model *model, uint32_t id) {
    const sd_csp_node *node = &model->nodes[id];
    for (uint32_t i = 0; i < node->count; i++) {
        const sd_csp_node *operand = &model->nodes[node->operands[i]];
        int64_t most = node->op == SD_CSP_LOOKUP              ? node->table->extents[i] - 1
                       : node->op == SD_CSP_ELEMENT && i == 0 ? node->count - 2
                       : node->op == SD_CSP_IF && i == 0      ? 1
                       : node->op >= SD_CSP_NOT && node->op <= SD_CSP_OR ? 1
                                                                         : -INT64_C(1);
        if (node->operands[i] >= id ||
            (most >= 0 && (operand->min.integer < 0 || operand->max.integer > most)))
            return false;
        if (node->op == SD_CSP_LINEAR &&
            (operand->op == SD_CSP_LINEAR || operand->op == SD_CSP_CONSTANT || !node->weights[i] ||
             (i > 0 && node->operands[i - 1] >= node->operands[i])))
            return false;
    }
    return true;
}

SEEDED_TEST(nodes_are_well_formed_and_keep_within_their_bounds, 600) {
    random_problem *problem = random_problem_new(random, DENSE);
    const sd_csp_model *model = &((const sd_csp_data *)problem->loaded->data)->model;
    sd_csp_value values[MOST_FORMULAS];
    sd_csp_interval bounds[MOST_FORMULAS];
    int64_t scratch[64];
    for (int trial = 0; trial < 20; trial++) {
        for (uint32_t v = 0; v < model->variable_count; v++) {
            const sd_csp_domain *domain = &model->domains[v];
            int last = (int)domain->size - 1, rank = draw(random, 0, last);
            values[v].integer = sd_csp_domain_at(domain, (uint64_t)rank);
            bounds[v].min.integer = sd_csp_domain_at(domain, (uint64_t)draw(random, 0, rank));
            bounds[v].max.integer = sd_csp_domain_at(domain, (uint64_t)draw(random, rank, last));
        }
        for (uint32_t id = model->variable_count; id < model->node_count; id++) {
            const sd_csp_node *node = &model->nodes[id];
            EXPECT(is_well_formed(model, id), "node %u of %.3500s", id, problem->model);
            values[id] = sd_csp_evaluate(node, values, scratch);
            bounds[id] = sd_csp_bounds(node, bounds);
            EXPECT(is_within(node->is_real, values[id], node->min, node->max) &&
                       is_within(node->is_real, values[id], bounds[id].min, bounds[id].max),
                   "the bounds of operation %d in %.3500s", node->op, problem->model);
        }
    }
    random_problem_free(problem);
}

/* Each entry makes several batches of terms. Definitions are first remembered in the midst of one,
 * and one loop holds terms of its own. The sums are worked out here. */
TEST(a_model_of_many_batches_keeps_its_meaning) {
    enum { COUNT = 3000 };
    long penalties = 0;
    for (int i = 0; i < COUNT; i++) penalties += i % 7 == 6 ? i : 0;
    expect_reply(
        solve("csp",
              "{`model`: {`type`: `csp`, `constants`: {`n`: %d},"
              " `define`: {`top`: `max(x[0], x[1], x[6])`, `next_up`: `[v + 1 for v in x]`},"
              " `variables`: {`x`: {`shape`: `n`, `min`: 0, `max`: 9}},"
              " `constraints`: [{`for`: [`i in range(n)`], `require`: `3 * x[i] + i == i %% 7 * 3 "
              "+ i`},"
              "  {`for`: [`i in range(n)`], `require`: `i < 1500 or x[i] < top + 1 + i %% 2`},"
              "  {`for`: [`v in x`], `require`: `v * v < 40`},"
              "  {`for`: [`i in range(n)`], `require`: `next_up[i] <= top`, `penalty`: `i`}],"
              " `minimize`: `top + sum(next_up[:7])`}, `omit`: [`assignment`, `violated`]}",
              COUNT),
        text_of("{`status`: `optimal`, `objective`: %ld}", 6 + 28 + penalties));
}

/* `total` overflows where x + y > 3. It is first part of a longer sum, which `b` may skip. */
TEST(a_definition_fails_in_a_later_batch_too) {
    expect_reply(
        solve(
            "csp",
            "{`model`: {`type`: `csp`, `define`: {`total`: `x * 5e307 + y * 5e307`},"
            " `variables`: {`x`: {`min`: 0, `max`: 3}, `y`: {`min`: 0, `max`: 3}, `b`: {`min`: 0, "
            "`max`: 1}},"
            " `constraints`: [`b == 0 or total + b >= 0`,"
            "  {`for`: [`i in range(3000)`], `require`: `x * y + i != -1 - i * b`}, `total >= 0`]},"
            " `solutions`: `count`}"),
        "{`count`: 20}");
}

TEST(an_overflow_is_blamed_on_its_entry_whatever_batch_it_is_in) {
    expect_refusal(
        solve("csp",
              "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 3000, `min`: 0, `max`: 3}},"
              " `constraints`: [{`for`: [`i in range(2999)`], `require`: `x[i] != x[i + 1]`},"
              "  `x[0] * 2 ** 61 != x[1]`, `x[0] < x[2]`]}}"),
        "/model/constraints/1", "2^62");
}

/* model/rules/rules.h: a world given by variables, and by actions whose parts are expressions.
 *
 * walk.h gives the rules their meaning. Run on a state, that walk is an interpreter. Run on terms,
 * it grounds the rules, which then become a program over packed states. The interpreter serves
 * wherever the program gives up, which it does at every fault, and for models too large to ground.
 */
#pragma once
#include "expr/compiled.h"
#include "model/rules/layout.h"

#define SD_MAX_STATE_CELLS (UINT32_C(1) << 20)
#define SD_MAX_PLAYERS 1024

/* One key of a `set`. A later layer overrides an earlier. */
typedef struct sd_setting {
    const sd_expr *target, *value;
    sd_loops loops;
    uint32_t layer;
} sd_setting;

/* What actions and outcomes have in common. An expression that was not given is NULL. */
typedef struct sd_effect {
    const sd_path *at;
    sd_loops loops;
    SD_VEC(sd_definition *) lets;
    const sd_expr *guard, *probability, *reward;
    SD_VEC(sd_setting) settings;
} sd_effect;

/* One entry of `actions`. */
typedef struct sd_rule {
    const char *name;
    sd_effect own;
    const sd_expr *cost, *weight;
    SD_VEC(sd_effect) outcomes;
} sd_rule;

typedef enum sd_start_kind { SD_START_FIXED, SD_START_UNIFORM, SD_START_MISSING } sd_start_kind;

/* A variable's `init`. */
typedef struct sd_start {
    sd_start_kind kind;
    int64_t low, high; /* cells: the bounds of a uniform one */
} sd_start;

typedef struct sd_rules {
    sd_scope scope;
    sd_start *starts;     /* one for each variable */
    int64_t *start_cells; /* in their domains; they mean something only where the start is fixed */
    SD_VEC(sd_rule) rules;
    const sd_expr *terminal;
    sd_compiled player;            /* of these the reader sets only `expr`, */
    SD_VEC(sd_compiled) utilities; /* and sd_rules_compile the rest */

    sd_layout layout;
    sd_word *start; /* `start_cells`, packed */
    bool has_weights;
    sd_world world; /* what each of its worlds begins with */
    sd_world_ops ops;
    const struct sd_rules_code *code; /* NULL if the model is too large to ground */
} sd_rules;

/* Checks the sorts and shapes of the expressions, and compiles them. */
sd_status sd_rules_compile(sd_run *run, sd_rules *rules);
sd_status sd_rules_open(sd_run *run, const sd_rules *rules, sd_world **opened);

/* Of a world that sd_rules_open made. */
const sd_rules *sd_rules_of(const sd_world *world);
/* Room for one state's cells, which each operation of the world may overwrite. */
int64_t *sd_rules_cells(sd_world *world);

/* Members for a stored model's description. */
void sd_rules_describe(const sd_rules *rules, sd_writer *out);

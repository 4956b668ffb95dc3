/* model/rules/moves.h: the operations that list, draw and play actions. Each tries the program, and
 * then the interpreter. */
#pragma once
#include "model/rules/code.h"

/* Sets those operations, in the form that suits a model's code, which may be NULL. */
void sd_rules_choose_moves(const sd_rules_code *code, sd_world_ops *ops);

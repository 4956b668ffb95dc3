/* expr/eval/reductions.h: the built-in functions that fold a collection into one value. */
#pragma once
#include "expr/eval/loops.h"

sd_status sd_eval_call_sum(sd_eval *eval, const sd_node *node, sd_value *result);
/* `all` and `any`. */
sd_status sd_eval_call_quantifier(sd_eval *eval, const sd_node *node, sd_value *result);
/* `min` and `max`. */
sd_status sd_eval_call_extreme(sd_eval *eval, const sd_node *node, sd_value *result);

/* model/csp/spelling.h: a misspelt string in the rows of a `table` would silently rule its row out.
 * But rows may rightly hold strings that are not on offer, as when a catalogue is shared. */
#pragma once
#include "expr/eval.h"

/* Refuses a string, in one column of some rows, that no variable of the model can take and that is
 * one slip away from a value of that column's `variable`. The rows are known to be constants. */
sd_status sd_csp_check_spelling(sd_eval *eval, const sd_node *node, const sd_variable *variable,
                                const sd_list *rows, uint32_t column);

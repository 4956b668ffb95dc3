/* model/csp/relation.h: the rows of a `table` constraint, in the form that its node promises. */
#pragma once
#include "model/csp/model.h"

/* Makes in `run` a table of the distinct rows of `cells`, in ascending order. There is at least one
 * row. Takes time linear in the cells, and ticks `scratch`. */
sd_status sd_csp_make_relation(sd_run *run, sd_run *scratch, const int64_t *cells, uint32_t rows,
                               uint32_t width, const sd_csp_table **relation);

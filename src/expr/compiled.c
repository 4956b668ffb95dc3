#include "expr/compiled.h"

#include "expr/eval/scalar.h"
#include "expr/term/bits.h"

static void note_range(const sd_terms *terms, sd_term term, sd_compiled *compiled) {
    sd_range range = sd_term_range(terms, term);
    compiled->low = sd_number_of(sd_value_known(compiled->sort, range.low));
    compiled->high = sd_number_of(sd_value_known(compiled->sort, range.high));
    compiled->has_range =
        compiled->sort == SD_SORT_REAL && isfinite(compiled->high - compiled->low);
}

static void note_plain_read(const sd_terms *terms, sd_term term, sd_compiled *compiled) {
    const sd_term_node *node = sd_term_at(terms, term);
    if (node->op == SD_OP_CELL && node->is_real) compiled->real_cell = node->b;
    if (node->op != SD_OP_TO_REAL) return;
    const sd_term_node *whole = sd_term_at(terms, node->a);
    bool is_flipped = whole->op == SD_OP_NOT;
    sd_field_bits field;
    if (sd_term_is_field(terms, is_flipped ? whole->a : node->a, &field))
        compiled->whole =
            (sd_plain_read){sd_term_at(terms, field.word)->b, field.shift, field.mask, is_flipped};
}

/* The terms and the coder live in `eval->run`, and the program in `lasting`. */
static sd_status compile(sd_run *lasting, sd_eval *eval, sd_compiled *compiled) {
    sd_value value;
    sd_coder *coder;
    SD_TRY(sd_terms_init(eval->run, eval->terms));
    eval->terms->for_machine = true;
    SD_TRY(compiled->evaluate(eval, compiled->expr, &value));
    if (compiled->evaluate != sd_eval_label) value = sd_eval_to_real(eval, value);
    compiled->sort = value.sort;
    sd_term term = sd_value_term(eval->terms, value);
    if (!eval->has_deferred && !eval->terms->failed) note_range(eval->terms, term, compiled);
    if (eval->fails == SD_FALSE) note_plain_read(eval->terms, term, compiled);
    SD_TRY(sd_coder_open(eval->terms, &coder));
    sd_code_begin(coder);
    sd_code_give_up_if(coder, eval->fails);
    sd_code_store(coder, 0, 0, sizeof(int64_t), term);
    sd_code_end(coder);
    if (eval->fails == SD_FALSE) SD_TRY(sd_code_in_parts(coder, term, &compiled->parts));
    return sd_coder_finish(coder, lasting, &compiled->program);
}

sd_status sd_compiled_make(sd_run *run, const sd_expr *expr, sd_eval_fn *evaluate, sd_read_fn *read,
                           void *context, sd_compiled *compiled) {
    *compiled = (sd_compiled){expr, evaluate, .real_cell = SD_NO_ID, .whole.cell = SD_NO_ID};
    sd_run slice;
    sd_terms terms;
    sd_compile_fork(run, &slice);
    sd_eval eval = {.run = &slice, .terms = &terms, .read = read, .context = context};
    return sd_run_join_slice(&slice, compile(run, &eval, compiled));
}

sd_status sd_compiled_update(sd_run *run, sd_kept_parts *kept, const uint64_t *cells,
                             double *number) {
    sd_program *program = kept->of->program;
    sd_parts parts = kept->of->parts;
    const uint64_t *now = cells + parts.first_cell;
    if (SD_UNLIKELY(!kept->cells)) {
        SD_TRY(SD_ALLOC(run, kept->cells, 2 * (size_t)parts.count));
        kept->values = kept->cells + parts.count;
        for (uint32_t i = 0; i < parts.count; i++) kept->cells[i] = ~now[i];
    }
    for (uint32_t first = 0; first < parts.count; first += 64) {
        uint64_t changed = 0; /* gathered first, as a branch on each could not be predicted */
        for (uint32_t i = SD_MIN(first + 64, parts.count); i-- > first;)
            changed = 2 * changed + (now[i] != kept->cells[i]);
        for (; changed; changed &= changed - 1) {
            uint32_t i = first + (uint32_t)__builtin_ctzll(changed);
            kept->cells[i] = now[i];
            kept->total -= kept->values[i];
            sd_program_run(run, program, parts.finish + 1 + i, cells, &kept->values[i], NULL, 0);
            kept->total += kept->values[i];
        }
    }
    sd_program_run(run, program, parts.finish, cells, number, NULL, (int64_t)kept->total);
    return sd_tick(run, parts.count / 8);
}

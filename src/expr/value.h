/* expr/value.h: what an expression evaluates to. A scalar is known, or else it is a term over the
 * cells of variables. A list may hold both. */
#pragma once
#include "expr/term.h"

/* Strings are symbols, numbered from here by their scope, so that they compare as integers do. */
#define SD_FIRST_SYMBOL (INT64_C(1) << 30)

typedef enum sd_sort {
    SD_SORT_BOOL,
    SD_SORT_INT,
    SD_SORT_REAL,
    SD_SORT_SYMBOL,
    SD_SORT_NUMBER, /* an integer or a real, depending on the variables; its term is real */
    SD_SORT_LABEL,  /* a symbol or an integer below SD_FIRST_SYMBOL, depending on the variables */
    /* Collections; read them with sd_eval_items. */
    SD_SORT_LIST,
    SD_SORT_OBJECT,
    SD_SORT_RANGE,
    SD_SORT_ARRAY, /* a variable that has a shape, or a row of one */
    SD_SORT_PICK,  /* one of several collections, depending on the variables */
} sd_sort;

typedef struct sd_value {
    uint8_t sort; /* an sd_sort */
    bool is_term;
    sd_term term; /* if `is_term` */
    union {
        int64_t integer; /* also a truth value or a symbol */
        double real;
        const struct sd_list *list; /* of a list, an object or a pick */
        const struct sd_span *span;
        const struct sd_array_view *view;
    };
} sd_value;

/* A range. */
typedef struct sd_span {
    sd_value start, step, length; /* integers */
} sd_span;

typedef struct sd_list {
    uint32_t count;
    bool is_constant; /* it holds no term, and outlives every evaluator that sees it */
    const sd_value *items;
    const sd_term *present; /* NULL, or for each item the condition under which it is there */
    const int64_t *keys;    /* of an object: a symbol for each item */
    const uint32_t *by_key; /* of an object: the items' positions, in order of key */
} sd_list;

/* Makes a constant list, whose `count` items the caller then fills in. */
sd_status sd_list_make(sd_run *run, uint64_t count, sd_list **list, sd_value **items);
/* Copies a value that reads no variable into the run, as a constant. */
sd_status sd_value_keep(sd_run *run, sd_value *value);
/* "an integer", "a list" and so on. */
const char *sd_sort_name(sd_sort sort);

static inline sd_value sd_value_bool(bool truth) {
    return (sd_value){.sort = SD_SORT_BOOL, .integer = truth};
}

static inline sd_value sd_value_int(int64_t integer) {
    return (sd_value){.sort = SD_SORT_INT, .integer = integer};
}

static inline sd_value sd_value_real(double real) {
    return (sd_value){.sort = SD_SORT_REAL, .real = real};
}

static inline sd_value sd_value_symbol(int64_t symbol) {
    return (sd_value){.sort = SD_SORT_SYMBOL, .integer = symbol};
}

static inline bool sd_value_is_scalar(sd_value value) { return value.sort < SD_SORT_LIST; }
static inline bool sd_value_is_integer(sd_value value) { return value.sort <= SD_SORT_INT; }
static inline bool sd_value_is_real(sd_value value) {
    return value.sort == SD_SORT_REAL || value.sort == SD_SORT_NUMBER;
}

/* A known number as a double. */
static inline double sd_number_of(sd_value number) {
    return number.sort == SD_SORT_REAL ? number.real : (double)number.integer;
}

/* A scalar as a term. */
static inline sd_term sd_value_term(sd_terms *terms, sd_value value) {
    if (value.is_term) return value.term;
    return value.sort == SD_SORT_REAL ? sd_term_real(terms, value.real)
                                      : sd_term_int(terms, value.integer);
}

/* The range of an integer. */
static inline sd_range sd_value_range(const sd_terms *terms, sd_value value) {
    return value.is_term ? sd_term_range(terms, value.term)
                         : (sd_range){value.integer, value.integer};
}

/* A known scalar of a sort, from its 64 bits. */
static inline sd_value sd_value_known(sd_sort sort, int64_t bits) {
    if (sort == SD_SORT_LABEL) sort = bits >= SD_FIRST_SYMBOL ? SD_SORT_SYMBOL : SD_SORT_INT;
    return (sd_value){.sort = (uint8_t)sort, .integer = bits};
}

/* A term as a scalar, which is known if the term is constant. */
static inline sd_value sd_value_of(const sd_terms *terms, sd_sort sort, sd_term term) {
    if (sd_term_is_constant(terms, term) && sort != SD_SORT_NUMBER)
        return sd_value_known(sort, sd_term_at(terms, term)->low);
    return (sd_value){.sort = (uint8_t)sort, .is_term = true, .term = term};
}

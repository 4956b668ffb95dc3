/* model/rules/next_state.h: code that builds the state after some writes, a word at a time. */
#pragma once
#include "model/rules/walk.h"

typedef struct sd_state_builder {
    /* Set these, and zero the rest. */
    sd_eval *eval; /* one that grounds, with no facts */
    sd_coder *coder;
    const sd_layout *layout;

    struct sd_word_change *changes; /* one for each word */
    struct sd_variable_writes *variables;
    SD_VEC(uint8_t) methods; /* one for each write */
    SD_VEC(uint32_t) changed;
} sd_state_builder;

/* Writes the state to stream 1. The writes must have been checked. */
sd_status sd_code_next_state(sd_state_builder *self, const sd_write *writes, uint32_t count);

#include "model/sparse.h"

static sd_status resize_states(sd_sparse_builder *builder, size_t room) {
    SD_TRY(SD_RESIZE(builder->run, builder->sparse.first_choice, room + 1));
    builder->state_room = room;
    return SD_OK;
}

static sd_status resize_choices(sd_sparse_builder *builder, size_t room) {
    SD_TRY(SD_RESIZE(builder->run, builder->sparse.first_entry, room + 1));
    SD_TRY(SD_RESIZE(builder->run, builder->sparse.action, room));
    SD_TRY(SD_RESIZE(builder->run, builder->sparse.reward, room));
    SD_TRY(SD_RESIZE(builder->run, builder->sparse.may_end, room));
    builder->choice_room = room;
    return SD_OK;
}

static sd_status resize_entries(sd_sparse_builder *builder, size_t room) {
    SD_TRY(SD_RESIZE(builder->run, builder->sparse.target, room));
    SD_TRY(SD_RESIZE(builder->run, builder->sparse.probability, room));
    builder->entry_room = room;
    return SD_OK;
}

/* Unused room is charged too, so big arrays grow in smaller steps. */
static size_t grown(size_t room, size_t wanted) {
    size_t step = room < (1 << 20) ? SD_MAX(room, 16) : room / 8;
    return SD_MIN(SD_MAX(wanted, room + step), SD_SPARSE_LIMIT);
}

sd_status sd_sparse_reserve(sd_sparse_builder *builder, size_t states, size_t choices,
                            size_t entries) {
    if (states > SD_SPARSE_LIMIT || choices > SD_SPARSE_LIMIT || entries > SD_SPARSE_LIMIT)
        return sd_run_stop(builder->run, SD_STOP_MEMORY);
    if (states > builder->state_room)
        SD_TRY(resize_states(builder, grown(builder->state_room, states)));
    if (choices > builder->choice_room)
        SD_TRY(resize_choices(builder, grown(builder->choice_room, choices)));
    if (entries > builder->entry_room)
        SD_TRY(resize_entries(builder, grown(builder->entry_room, entries)));
    return SD_OK;
}

sd_status sd_sparse_finish(sd_sparse_builder *builder, sd_sparse *sparse) {
    SD_TRY(resize_states(builder, builder->sparse.states));
    SD_TRY(resize_choices(builder, builder->sparse.choices));
    SD_TRY(resize_entries(builder, builder->sparse.entries));
    *sparse = builder->sparse;
    return SD_OK;
}

void sd_sparse_release(sd_sparse *sparse) {
    void *blocks[] = {sparse->first_choice, sparse->first_entry, sparse->action,     sparse->reward,
                      sparse->may_end,      sparse->target,      sparse->probability};
    for (size_t i = 0; i < SD_COUNT(blocks); i++) sd_block_free(blocks[i]);
    *sparse = (sd_sparse){0};
}

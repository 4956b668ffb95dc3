/* A program's machine code lives in one mapping, which is never writable and executable at once.
 * It begins with the routines' addresses. If the system refuses it, the bytecode serves. */
#include "expr/vm/bytecode.h"

#include <sys/mman.h>

void sd_program_unmap(void *program) {
    sd_program *self = program;
    if (!self->mapping) return;
    munmap(self->mapping, self->mapping_size);
    sd_budget_refund(&sd_process_budget, self->mapping_size);
}

static void install(sd_program *program, const sd_bytes *code, const size_t *starts) {
    enum { PAGE = 4096, LINE = 64 };
    size_t table_size = (program->entry_count * sizeof(sd_native_fn *) + LINE - 1) / LINE * LINE;
    size_t size = (table_size + code->count + PAGE - 1) / PAGE * PAGE;
    if (!sd_budget_charge(&sd_process_budget, size)) return;
    char *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        sd_budget_refund(&sd_process_budget, size);
        return;
    }
    program->mapping = mapping;
    program->mapping_size = size;
    memcpy(mapping + table_size, code->items, code->count);
    sd_native_fn **table = (sd_native_fn **)mapping;
    for (uint32_t i = 0; i < program->entry_count; i++)
        table[i] = (sd_native_fn *)(mapping + table_size + starts[i]);
    if (mprotect(mapping, size, PROT_READ | PROT_EXEC) == 0)
        atomic_store_explicit(&program->native, table, memory_order_release);
}

static sd_status translate(sd_run *run, sd_program *program) {
    enum { ALIGNMENT = 16, TRAP = 0xcc };
    sd_bytes code = {0};
    size_t *starts;
    SD_TRY(SD_ALLOC(run, starts, program->entry_count));
    for (uint32_t i = 0; i < program->entry_count; i++) {
        do SD_TRY(SD_PUSH(run, code, TRAP));
        while (code.count % ALIGNMENT);
        starts[i] = code.count;
        SD_TRY(sd_bytecode_translate(run, program, program->entries[i], &code));
    }
    if (code.items) install(program, &code, starts);
    return SD_OK;
}

bool sd_program_translate(sd_run *run, sd_program *program) {
    if (SD_HAS_NATIVE && !atomic_exchange(&program->is_claimed, true)) {
        sd_run slice;
        sd_run_fork(run, &slice);
        sd_status status = translate(&slice, program);
        /* Another request, with more time or memory, may succeed with a stored model. */
        if (status != SD_OK) {
            atomic_store(&program->warm_up, 64 * (int64_t)program->length);
            atomic_store(&program->is_claimed, false);
        }
        sd_run_join_slice(&slice, status);
    }
    return atomic_load(&program->native) != NULL;
}

#include "schedule/checks.h"

#include "query/access.h"

// A part's scope is its first member.
static qn_system_part *part_of(const qn_world *world) {
    return (qn_system_part *)world->scope_;
}

static void check_access(const qn_world *world, qn_entity entity, const qn_info *info,
                         bool writes) {
    qn_system_part *part = part_of(world);
    for (size_t i = 0; i <= QN_WHEN; i++) {
        const qn_matcher *m = part->system->matchers[i];
        if (m != NULL && qn_program_permits(world->core_, &m->program, entity, info, writes)) {
            return;
        }
    }
    qn_fail(world, QN_ERROR_CONFLICT,
            "undeclared access: none of its queries %s %s of the entity %s",
            writes ? "writes" : "reads", info->name, qn_entity_label(entity).text);
}

// Only a change that someone could miss is worth a copy. Without the memory for one, the rows just
// go unchecked.
static void lend(const qn_world *world, qn_cell first, uint32_t count) {
    qn_system_part *part = part_of(world);
    size_t bytes = (size_t)count * first.column->size;
    qn_loan *loan = first.column->tracks[QN_TRACK_CHANGED] == NULL
                        ? NULL
                        : qn_arena_take(qn_heap_of(world), &part->loans_arena, sizeof *loan + bytes,
                                        _Alignof(qn_loan));
    if (loan != NULL) {
        *loan = (qn_loan){part->loans, first, count, memcpy(loan + 1, qn_cell_value(first), bytes)};
        part->loans = loan;
    }
}

void qn_checks_install(qn_system_part *part) {
    part->scope.check = check_access;
    part->scope.lend = lend;
    // Inlined reads then find nothing, and call the library.
    part->world.index_ = &qn_empty_index;
}

static bool has_unmarked_write(const qn_loan *loan, uint32_t tick) {
    const qn_column *column = loan->first.column;
    for (uint32_t i = 0; i < loan->count; i++) {
        uint32_t row = loan->first.row + i;
        if (qn_track_get(column->tracks[QN_TRACK_CHANGED], row) < tick &&
            memcmp(qn_column_at(column, row), loan->before + (size_t)i * column->size,
                   column->size) != 0) {
            return true;
        }
    }
    return false;
}

void qn_checks_finish(qn_system_part *part) {
    const qn_loan *loan = part->loans;
    while (loan != NULL && !has_unmarked_write(loan, part->world.tick_)) {
        loan = loan->next;
    }
    if (loan != NULL) {
        qn_fail(&part->world, QN_ERROR_INVALID,
                "a write to %s was never marked; call qn_mark for each row that "
                "changes, or use qn_write",
                loan->first.column->info->name);
    }
    part->loans = NULL;
    qn_arena_reset(&part->loans_arena);
}

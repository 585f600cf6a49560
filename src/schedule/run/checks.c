#include "schedule/run/checks.h"

#include "query/compile/access.h"

typedef enum access_fault {
    OUTSIDE_BATCH,
    UNDECLARED_READ,
    UNDECLARED_WRITE,
    UNMARKED_WRITE,
} access_fault;

// One line of a system makes the same mistake for every entity, so the entity does not count.
static uint64_t place_of(access_fault found, const qn_info *info) {
    return qn_summand_(info->id) + found;
}

static bool is_declared(const qn_system_part *part, size_t query, qn_entity entity,
                        const qn_info *info, bool writes) {
    const qn_matcher *matcher = part->system->matchers[query];
    return matcher != NULL &&
           qn_program_permits(matcher->core, &matcher->program, entity, info, writes);
}

static bool is_in_batch(const qn_iter *it, const qn_record_ *record) {
    const qn_table *table = it->cursor_.table;
    return table != NULL && record->table == table->number &&
           record->row - it->cursor_.row < it->count;
}

static void check_access(const qn_world *world, qn_entity entity, const qn_info *info,
                         bool writes) {
    const qn_system_part *part = qn_part_of(world);
    if (part->it != NULL && is_declared(part, 0, entity, info, true) &&
        !is_in_batch(part->it, qn_record_of(qn_store_of(world), entity))) {
        qn_fail_once(
            world, place_of(OUTSIDE_BATCH, info), QN_ERROR_CONFLICT,
            "undeclared access: the entity %s is outside the batch, and another part of the "
            "system may be writing its %s",
            qn_entity_label(entity).text, info->name);
        return;
    }
    for (size_t i = 0; i <= QN_WHEN; i++) {
        if (is_declared(part, i, entity, info, writes)) {
            return;
        }
    }
    qn_fail_once(world, place_of(writes ? UNDECLARED_WRITE : UNDECLARED_READ, info),
                 QN_ERROR_CONFLICT, "undeclared access: none of its queries %s %s of the entity %s",
                 writes ? "writes" : "reads", info->name, qn_entity_label(entity).text);
}

static void check_root_access(const qn_world *world, qn_entity entity, const qn_info *info,
                              bool writes) {
    if (world->mode_ == QN_MODE_LOCKED) {
        qn_fail_once(
            world, place_of(writes ? UNDECLARED_WRITE : UNDECLARED_READ, info), QN_ERROR_STATE,
            "undeclared access: a system that is not exclusive %s %s of the entity %s through "
            "the world itself, rather than its iterator's",
            writes ? "writes" : "reads", info->name, qn_entity_label(entity).text);
    }
}

void qn_checks_guard_root(qn_core *core, bool on) {
    core->scope.check = on ? check_root_access : NULL;
    core->root.index_ = on ? &qn_empty_index : &core->store.index;
}

// A system may ask for the same batch again for each of its rows.
static bool is_copied(const qn_row_copy *copy, qn_cell first, uint32_t count) {
    for (int i = 0; copy != NULL && i < QN_MAX_FETCHES; copy = copy->next, i++) {
        if (copy->first.column == first.column && copy->first.row == first.row &&
            copy->count == count) {
            return true;
        }
    }
    return false;
}

// Only a change that someone could miss is worth a copy. Without the memory for one, the rows just
// go unchecked.
static void lend(const qn_world *world, qn_cell first, uint32_t count) {
    qn_system_part *part = qn_part_of(world);
    if (first.column->tracks[QN_TRACK_CHANGED] == NULL || is_copied(part->copies, first, count)) {
        return;
    }
    size_t bytes = (size_t)count * first.column->size;
    qn_row_copy *copy = qn_arena_take(qn_heap_of(world), &part->copies_arena, sizeof *copy + bytes,
                                      _Alignof(qn_row_copy));
    if (copy != NULL) {
        *copy = (qn_row_copy){part->copies, first, count,
                              memcpy(copy + 1, qn_cell_value(first), bytes)};
        part->copies = copy;
    }
}

void qn_checks_install(qn_system_part *part) {
    part->scope.check = check_access;
    part->scope.lend = lend;
    // Inlined reads then find nothing, and call the library.
    part->world.index_ = &qn_empty_index;
}

static bool report_unmarked_write(const qn_world *world, const qn_row_copy *copy) {
    const qn_column *column = copy->first.column;
    for (uint32_t i = 0; i < copy->count; i++) {
        uint32_t row = copy->first.row + i;
        if (qn_track_get(column->tracks[QN_TRACK_CHANGED], row) < world->tick_ &&
            memcmp(qn_column_at(column, row), copy->before + (size_t)i * column->size,
                   column->size) != 0) {
            qn_fail_once(
                world, place_of(UNMARKED_WRITE, column->info), QN_ERROR_INVALID,
                "a write to %s of the entity %s was never marked; call qn_mark for each row "
                "that changes, or use qn_write, which in a masked batch marks the selected rows",
                column->info->name,
                qn_mention_owner(world, (qn_cell){copy->first.column, row}).text);
            return true;
        }
    }
    return false;
}

void qn_checks_finish(qn_system_part *part) {
    const qn_row_copy *copy = part->copies;
    while (copy != NULL && !report_unmarked_write(&part->world, copy)) {
        copy = copy->next;
    }
    part->copies = NULL;
    qn_arena_reset(&part->copies_arena);
}

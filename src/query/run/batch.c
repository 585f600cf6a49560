// Handing out a batch's values.
#include "base/text.h"
#include "query/join/results.h"
#include "query/match/order/targets.h"
#include "query/match/spans.h"
#include "query/run/masked.h"
#include "world/command/queue.h"
#include "world/component/spare_values.h"
#include "world/name/name_index.h"

static const qn_world *world_of(const qn_iter *it) {
    return &it->cursor_.world;
}

QN_COLD static void refuse(const qn_iter *it, qn_component component, const char *verb,
                           const char *how) {
    const qn_world *world = world_of(it);
    const qn_matcher *m = it->cursor_.matcher;
    if (world->core_ == NULL) {
        return;
    }
    const qn_info *info = qn_store_info(qn_store_of(world), component);
    const char *name = info != NULL ? info->name : component.name;
    if (name == NULL) {
        name = "it";
    }
    if (m == NULL || it->cursor_.table == NULL) {
        qn_fail(world, QN_ERROR_STATE, "cannot %s %s: the iterator is at no batch", verb, name);
        return;
    }
    uint64_t place = qn_summand_(component.id) + qn_summand_(qn_hash_text(verb, strlen(verb))) +
                     qn_hash_text(m->text, strlen(m->text));
    qn_fail_once(world, place, QN_ERROR_INVALID,
                 "cannot %s %s: the query \"%s\" does not fetch %s%s", verb, name, m->text, how,
                 name);
}

// How many rows the batch had when it was handed out.
static size_t rows_of(const qn_iter *it) {
    return it->count > 0 ? it->count : it->cursor_.withdrawn;
}

// After a refusal, keeps the program from working on the batch with values that mean nothing. It
// may yet do so, having noted the count beforehand, so this says whether it can have spare values.
QN_COLD static bool withdraw_batch(const qn_iter *given, size_t size) {
    // An iterator is written by qn_next, so it is no constant object.
    qn_iter *it = (qn_iter *)given;
    const qn_world *world = world_of(it);
    if (world->core_ == NULL) {
        return false;
    }
    it->status = qn_first_failure(it->status, qn_failure(world));
    if (it->count > 0) {
        it->cursor_.withdrawn = (uint32_t)it->count;
        it->count = 0;
    }
    // While systems run, the root's scope is no one thread's.
    bool own_scope = world->mode_ == QN_MODE_SYSTEM || world->core_->root.mode_ != QN_MODE_LOCKED;
    return own_scope && size <= QN_MAX_TYPE_SIZE;
}

QN_COLD static void *spare_rows(const qn_iter *it, qn_component component, size_t size) {
    if (!withdraw_batch(it, size) || it->cursor_.table == NULL) {
        return NULL;
    }
    return qn_spare_values(world_of(it), component, size, rows_of(it));
}

QN_COLD static void *spare_resource(const qn_iter *it, qn_component component, size_t size) {
    return withdraw_batch(it, size) ? qn_spare_values(world_of(it), component, size, 1) : NULL;
}

QN_COLD static const void *const *spare_targets(const qn_iter *it, qn_component component,
                                                size_t size) {
    if (!withdraw_batch(it, size) || it->cursor_.table == NULL) {
        return NULL;
    }
    return qn_spare_pointers(world_of(it), component, size, rows_of(it));
}

// Whether the size is right, which is reported if not. A late component has none yet.
QN_INLINE bool check_size(const qn_iter *it, const qn_info *info, size_t size) {
    if (QN_LIKELY(info == NULL ||
                  (info->links == NULL && (size == info->size || size == QN_ANY_SIZE)))) {
        return true;
    }
    qn_report_component(world_of(it), info->about.component, size, false);
    return false;
}

// It is read from the table, because a direct change may have moved the batch's own array. That
// ends the run with an error, but only at its next batch.
QN_INLINE qn_entity first_entity(const qn_cursor_ *c) {
    return c->row < c->table->count ? c->table->entities[c->row] : 0;
}

// Finds the query's own fetch of a component, or reports the lack of one. A late component that is
// not registered yet has a null `info`, and so has one that is off in this batch.
QN_INLINE bool find_own(const qn_iter *it, qn_component component, bool writes,
                        const qn_info **info) {
    const qn_cursor_ *c = &it->cursor_;
    if (QN_LIKELY(c->table != NULL)) {
        const qn_program *program = &c->matcher->program;
        const qn_binding *end = program->bindings + program->binding_count;
        for (const qn_binding *binding = program->bindings; binding < end; binding++) {
            if (binding->id == component.id && binding->own && binding->mut >= writes) {
                const bool off = binding->off != NULL && qn_is_off(binding->off, first_entity(c));
                *info = off ? NULL : binding->info;
                return true;
            }
        }
        *info = qn_store_info(&c->matcher->core->store, component);
        if (*info != NULL && qn_program_all_covers(program, *info) && program->all->mut >= writes) {
            return true;
        }
    }
    refuse(it, component, writes ? "write" : "read", writes ? "mut " : "");
    return false;
}

// Where the batch's first value lies.
QN_INLINE qn_cell first_cell(const qn_iter *it, const qn_info *info) {
    const qn_cursor_ *c = &it->cursor_;
    return qn_cell_of(info, info->sparse != NULL ? first_entity(c) : 0,
                      &(qn_record_){.table = c->table->number, .row = c->row});
}

// False if the request is refused. Otherwise the cell has no column if the component is absent.
QN_INLINE bool find_cell(const qn_iter *it, qn_component component, size_t size, bool writes,
                         qn_cell *cell) {
    const qn_info *info;
    if (!find_own(it, component, writes, &info) || !check_size(it, info, size)) {
        return false;
    }
    *cell = info != NULL ? first_cell(it, info) : (qn_cell){0};
    return true;
}

const void *qn_read_id(const qn_iter *it, qn_component component, size_t size) {
    qn_cell cell;
    if (!find_cell(it, component, size, false, &cell)) {
        return spare_rows(it, component, size);
    }
    return qn_cell_value(cell);
}

QN_NOINLINE static void mark_batch(const qn_iter *it, qn_cell cell) {
    const qn_world *world = world_of(it);
    if (world->scope_->names_indexed && cell.column->info == world->core_->built_in.name) {
        qn_name_index_doubt(world, 0);
    }
    if (it->cursor_.has_gaps) {
        qn_masked_mark(&it->cursor_, rows_of(it), cell.column->tracks[QN_TRACK_CHANGED], cell.row,
                       qn_write_tick(world));
        // The checks find a write to a row that is not selected, as they find any unmarked one.
        if (QN_UNLIKELY(world->scope_->lend != NULL)) {
            world->scope_->lend(world, cell, (uint32_t)rows_of(it));
        }
        return;
    }
    const qn_sparse *sparse = cell.column->info->sparse;
    qn_track_mark_range(
        cell.column->tracks[QN_TRACK_CHANGED], cell.row, cell.row + (uint32_t)rows_of(it),
        sparse != NULL ? sparse->set.count : it->cursor_.table->count, qn_write_tick(world_of(it)));
}

void *qn_write_id(qn_iter *it, qn_component component, size_t size) {
    qn_cell cell;
    if (!find_cell(it, component, size, true, &cell)) {
        return spare_rows(it, component, size);
    }
    if (cell.column != NULL && QN_UNLIKELY(cell.column->tracks[QN_TRACK_CHANGED] != NULL)) {
        mark_batch(it, cell);
    }
    return qn_cell_value(cell);
}

void *qn_write_unmarked_id(qn_iter *it, qn_component component, size_t size) {
    qn_cell cell;
    if (!find_cell(it, component, size, true, &cell)) {
        return spare_rows(it, component, size);
    }
    if (cell.column != NULL && QN_UNLIKELY(world_of(it)->scope_->lend != NULL)) {
        world_of(it)->scope_->lend(world_of(it), cell, (uint32_t)rows_of(it));
    }
    return qn_cell_value(cell);
}

qn_status qn_mark_id(qn_iter *it, qn_component component, size_t row) {
    qn_cell cell;
    if (!find_cell(it, component, QN_ANY_SIZE, true, &cell)) {
        return QN_ERROR_INVALID;
    }
    if (QN_UNLIKELY(cell.column == NULL)) {
        return qn_fail(world_of(it), QN_ERROR_INVALID,
                       "cannot mark row %zu: the batch lacks that component", row);
    }
    if (QN_UNLIKELY(row >= rows_of(it))) {
        return qn_fail(world_of(it), QN_ERROR_INVALID,
                       "cannot mark row %zu: the batch has %zu with %s", row, rows_of(it),
                       cell.column->info->name);
    }
    qn_column_mark(cell.column, cell.row + (uint32_t)row, qn_write_tick(world_of(it)));
    return QN_OK;
}

// Whether the iterator is at a batch of a masked run, which is reported if not.
static bool check_masked(const qn_iter *it) {
    const qn_cursor_ *c = &it->cursor_;
    if (QN_LIKELY(c->table != NULL && c->masked)) {
        return true;
    }
    if (c->world.core_ == NULL) {
        return false;
    }
    if (c->table == NULL) {
        qn_fail(world_of(it), QN_ERROR_STATE,
                "cannot tell the selected rows: the iterator is at no batch");
    } else {
        const char *text = c->matcher->text;
        qn_fail_once(world_of(it), qn_hash_text(text, strlen(text)), QN_ERROR_INVALID,
                     "cannot tell the selected rows: the run of \"%s\" is not masked; start it "
                     "with qn_query_iter_masked, or set `masked` for its system",
                     text);
    }
    withdraw_batch(it, 0);
    return false;
}

void qn_batch_mask(const qn_iter *it, qn_mask *mask) {
    if (check_masked(it) && it->count > 0) {
        qn_masked_spread(&it->cursor_, it->count, mask);
    } else {
        memset(mask, 0, sizeof *mask);
    }
}

void qn_batch_rows(const qn_iter *it, qn_row_list *list) {
    if (check_masked(it)) {
        qn_masked_list(&it->cursor_, it->count, list);
    } else {
        list->count = 0;
    }
}

static bool row_has(const qn_iter *it, const qn_info *info, const qn_info *off, size_t row) {
    qn_entity entity = it->entities[row];
    return info != NULL && entity != 0 && !qn_is_off(off, entity) &&
           qn_entity_has(info, entity, qn_record_of(qn_store_of(world_of(it)), entity));
}

bool qn_batch_has_id(const qn_iter *it, qn_component component) {
    const qn_matcher *m = it->cursor_.matcher;
    for (uint32_t i = 0; it->cursor_.table != NULL && i < m->program.binding_count; i++) {
        if (m->program.bindings[i].id == component.id &&
            m->syntax.fetches[i].kind == QN_FETCH_HAS) {
            return row_has(it, m->program.bindings[i].info, m->program.bindings[i].off, 0);
        }
    }
    const qn_info *info;
    return find_own(it, component, false, &info) && row_has(it, info, NULL, 0);
}

// Resources do not depend on the batch, so a `run` system may ask for them before its first.
static void *find_resource(const qn_iter *it, qn_component component, size_t size, bool writes) {
    const qn_matcher *m = it->cursor_.matcher;
    for (uint32_t i = 0; m != NULL && i < m->program.binding_count; i++) {
        const qn_binding *binding = &m->program.bindings[i];
        if (binding->id != component.id || !m->syntax.fetches[i].resource ||
            binding->mut < writes) {
            continue;
        }
        if (!check_size(it, binding->info, size)) {
            return spare_resource(it, component, size);
        }
        qn_cell cell = qn_resource_cell(&m->core->store, binding->info);
        if (writes && cell.column != NULL) {
            qn_column_mark(cell.column, cell.row, qn_write_tick(world_of(it)));
        }
        return qn_cell_value(cell);
    }
    refuse(it, component, writes ? "write the resource" : "read the resource",
           writes ? "mut res " : "res ");
    return spare_resource(it, component, size);
}

const void *qn_read_resource_id(const qn_iter *it, qn_component component, size_t size) {
    return find_resource(it, component, size, false);
}

void *qn_write_resource_id(qn_iter *it, qn_component component, size_t size) {
    return find_resource(it, component, size, true);
}

// Null after reporting that the query has no such fetch, or that the size is wrong.
static const qn_binding *find_from_target(const qn_iter *it, qn_component relation,
                                          qn_component component, size_t size) {
    const qn_cursor_ *c = &it->cursor_;
    for (uint32_t i = 0; c->table != NULL && i < c->matcher->program.binding_count; i++) {
        const qn_binding *binding = &c->matcher->program.bindings[i];
        if (binding->id == component.id && relation.id != 0 &&
            c->matcher->syntax.fetches[i].relation.id == relation.id) {
            return check_size(it, binding->info, size) ? binding : NULL;
        }
    }
    refuse(it, component, "read the target's", "that relation's ");
    return NULL;
}

const void *const *qn_read_target_id(const qn_iter *it, qn_component relation,
                                     qn_component component, size_t size) {
    const qn_binding *binding = find_from_target(it, relation, component, size);
    return binding != NULL ? qn_targets_of(&it->cursor_, binding)
                           : spare_targets(it, component, size);
}

const void *qn_read_shared_id(const qn_iter *it, qn_component relation, qn_component component,
                              size_t size) {
    const qn_binding *binding = find_from_target(it, relation, component, size);
    if (binding == NULL) {
        withdraw_batch(it, size);
        return NULL;
    }
    return qn_shared_target_of(&it->cursor_, binding, rows_of(it));
}

// Any fetch of a variable, or with a component the fetch of that through it. Null if there is none.
static const qn_binding *find_joined(const qn_iter *it, const char *variable, uint64_t id) {
    const qn_matcher *m = it->cursor_.matcher;
    for (uint32_t i = 0; it->cursor_.table != NULL && i < m->program.binding_count; i++) {
        const char *fetched = m->syntax.fetches[i].variable;
        const bool suits = id == 0 || m->program.bindings[i].id == id;
        if (suits && fetched != NULL && strcmp(fetched, variable) == 0) {
            return &m->program.bindings[i];
        }
    }
    return NULL;
}

static const char *without_sign(const char *variable) {
    return variable == NULL ? "" : variable + (variable[0] == '@');
}

const qn_entity *qn_read_variable(const qn_iter *it, const char *variable) {
    variable = without_sign(variable);
    const qn_binding *binding = find_joined(it, variable, 0);
    if (binding == NULL && it->cursor_.table != NULL && strcmp(variable, "this") == 0) {
        return it->entities;
    }
    if (binding == NULL) {
        refuse(it, (qn_component){0, variable}, "read the variable", "@");
    }
    const qn_join_column *column =
        binding != NULL ? qn_join_column_of(&it->cursor_, binding) : NULL;
    return column != NULL ? column->entities : spare_rows(it, (qn_component){0}, sizeof(qn_entity));
}

const void *const *qn_read_joined_id(const qn_iter *it, const char *variable,
                                     qn_component component, size_t size) {
    const qn_binding *binding =
        component.id != 0 ? find_joined(it, without_sign(variable), component.id) : NULL;
    if (binding == NULL) {
        refuse(it, component, "read the variable's", "that variable's ");
        return spare_targets(it, component, size);
    }
    const qn_join_column *column =
        check_size(it, binding->info, size) ? qn_join_column_of(&it->cursor_, binding) : NULL;
    return column != NULL ? column->values : spare_targets(it, component, size);
}

static const void *joined_item(const qn_cursor_ *c, size_t index, size_t row) {
    const qn_join_column *column = qn_join_column_of(c, &c->matcher->program.bindings[index]);
    if (column == NULL) {
        return NULL;
    }
    bool is_entity = c->matcher->syntax.fetches[index].kind == QN_FETCH_ENTITY;
    return is_entity ? &column->entities[row] : column->values[row];
}

const void *qn_iter_item(const qn_iter *it, size_t index, size_t row) {
    const qn_cursor_ *c = &it->cursor_;
    if (c->table == NULL || index >= c->matcher->program.binding_count || row >= it->count) {
        if (c->world.core_ != NULL) {
            qn_fail(world_of(it), QN_ERROR_INVALID, "the batch has no fetch %zu in a row %zu",
                    index, row);
        }
        return NULL;
    }
    const qn_store *store = &c->matcher->core->store;
    const qn_fetch *fetch = &c->matcher->syntax.fetches[index];
    const qn_binding *binding = &c->matcher->program.bindings[index];
    const qn_info *info = binding->info;
    if (fetch->relation_name != NULL) {
        // Another run may have laid the query out anew since this batch began.
        bool laid_out = c->state == QN_CURSOR_ONE || c->serial == c->matcher->serial;
        return laid_out ? qn_targets_of(c, binding)[row]
                        : qn_target_value(store, binding, fetch->ancestor, it->entities[row]);
    }
    if (fetch->resource) {
        return qn_cell_value(qn_resource_cell(store, info));
    }
    if (fetch->variable != NULL) {
        return joined_item(c, index, row);
    }
    if (!row_has(it, info, binding->off, row)) {
        return NULL;
    }
    return info->links == NULL
               ? qn_value_of(store, info, it->entities[row])
               : qn_column_at(&info->links->data,
                              qn_links_first(info->links, it->entities[row], QN_TARGETS));
}

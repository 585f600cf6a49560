#include "state/selection/links.h"
#include "state/selection/references.h"

#include <quoin/toggle.h>

#include "sdk/core.h"
#include "sdk/query.h"

enum {
    GATHERED_ROWS = 128,
    GATHERED_SIZE = 64, // the most bytes of a value
};

static size_t count_hiding(const qn_world *world) {
    size_t count = 0;
    const qn_component_info *info;
    for (size_t i = 0; (info = qn_component_at(world, i)) != NULL; i++) {
        count += info->is.hides;
    }
    return count;
}

// The monitor alone decides who is selected, so these queries hide nobody, and nothing that is off.
static qn_query *create_changes(qn_world *world, const qn_schema_part *item) {
    qn_fetch fetch = {.kind = item->info->is.relation ? QN_FETCH_ENTITY : QN_FETCH_VALUE,
                      .component = item->info->component};
    const qn_term terms[] = {{.kind = QN_TERM_CHANGED, .component = item->info->component},
                             {.kind = QN_TERM_ALLOW, .component = item->info->component},
                             {.kind = QN_TERM_WITH, .name = "IsResource"}};
    return qn_query_create_unhidden(world, fetch, terms, item->resource ? 3 : 2);
}

// A new query sees every value as changed, so nothing is lost between the two.
static bool renew_readers(qn_selection *selection) {
    assert(selection->readers.count == selection->schema->count);
    for (size_t i = 0; i < selection->readers.count; i++) {
        const qn_schema_part *item = &selection->schema->parts[i];
        qn_item_readers *readers = &selection->readers.items[i];
        qn_query_destroy(readers->changes);
        readers->changes = create_changes(selection->world, item);
        if (readers->changes == NULL) {
            return false;
        }
        if (readers->log == NULL) {
            qn_log_desc desc = {.components = &item->info->component, .count = 1};
            readers->log = qn_log_create(selection->world, &desc);
        }
        if (readers->log == NULL) {
            return false;
        }
    }
    return true;
}

static bool is_listed(const qn_selection *selection, const char *name) {
    for (size_t i = 0; i < selection->names.count; i++) {
        if (strcmp(selection->names.items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

// Whether a component is off goes wherever the component does.
static bool list_off_tags(qn_selection *selection) {
    const qn_world *world = selection->world;
    for (size_t i = 0; i < selection->names.count; i++) {
        const char *name = selection->names.items[i];
        const qn_component_info *tag = qn_toggle_tag(world, qn_component_id(name, strlen(name)));
        if (tag == NULL || is_listed(selection, tag->name)) {
            continue;
        }
        if (!qn_vector_push(world, &selection->names, tag->name)) {
            return false;
        }
        selection->hiding = 0; // so that it gets its readers
    }
    if (!qn_vector_reserve(world, &selection->readers, selection->names.count)) {
        return false;
    }
    while (selection->readers.count < selection->names.count) {
        qn_vector_append(&selection->readers, (qn_item_readers){0});
    }
    return true;
}

static bool renew_schema(qn_selection *selection) {
    if (!list_off_tags(selection)) {
        return false;
    }
    const qn_schema *schema =
        qn_schema_create(selection->world, selection->names.items, selection->names.count);
    if (schema == NULL) {
        return false;
    }
    const qn_schema *old = selection->schema;
    bool is_same = old != NULL && schema->encoded.length == old->encoded.length &&
                   memcmp(schema->encoded.data, old->encoded.data, old->encoded.length) == 0;
    if (!is_same) {
        selection->afresh = true;
    }
    qn_schema_destroy(selection->world, old);
    selection->schema = schema;
    return true;
}

static bool follow_components(qn_selection *selection) {
    bool is_current = selection->schema->revision == qn_component_revision(selection->world);
    if (is_current && selection->hiding != 0) {
        return true;
    }
    if (!is_current && !renew_schema(selection)) {
        return false;
    }
    size_t hiding = count_hiding(selection->world);
    assert(hiding > 0); // every world has Disabled
    if (hiding == selection->hiding) {
        return true;
    }
    selection->hiding = 0; // so that the next poll tries again after a failure
    if (!renew_readers(selection)) {
        return false;
    }
    selection->hiding = hiding;
    return true;
}

static bool keep_names(qn_selection *selection, const char *const *names) {
    const qn_world *world = selection->world;
    for (; *names != NULL; names++) {
        const char *name =
            qn_arena_string(qn_world_heap(world), &selection->name_texts, *names, strlen(*names));
        if (name == NULL) {
            return qn_no_memory(world);
        }
        if (!qn_vector_push(world, &selection->names, name)) {
            return false;
        }
    }
    return true;
}

static bool open_selection(qn_selection *selection, const qn_selection_desc *desc) {
    if (desc->components != NULL && !keep_names(selection, desc->components)) {
        return false;
    }
    if (!renew_schema(selection)) {
        return false;
    }
    qn_monitor_desc watched = {.filter = desc->filter, .disabled_too = true};
    selection->monitor = qn_monitor_create(selection->world, &watched);
    return selection->monitor != NULL && follow_components(selection);
}

qn_selection *qn_selection_create(qn_world *world, const qn_selection_desc *desc) {
    qn_selection *selection = qn_memory_resize(world, NULL, sizeof *selection);
    if (selection == NULL) {
        return NULL;
    }
    qn_world_retain(world);
    *selection = (qn_selection){.world = world, .afresh = true};
    if (!open_selection(selection, desc != NULL ? desc : &(qn_selection_desc){0})) {
        qn_selection_destroy(selection);
        return NULL;
    }
    return selection;
}

void qn_selection_destroy(qn_selection *selection) {
    if (selection == NULL) {
        return;
    }
    const qn_world *world = selection->world;
    for (size_t i = 0; i < selection->readers.count; i++) {
        qn_query_destroy(qn_readers_of(selection, i)->changes);
        qn_log_destroy(qn_readers_of(selection, i)->log);
    }
    qn_monitor_destroy(selection->monitor);
    qn_schema_destroy(world, selection->schema);
    qn_waiting_free(world, &selection->waiting);
    qn_vector_free(world, &selection->names);
    qn_arena_free(qn_world_heap(world), &selection->name_texts);
    qn_vector_free(world, &selection->readers);
    qn_memory_free(world, selection);
    qn_world_release(world);
}

uint64_t qn_selection_id(const qn_selection *selection, qn_entity entity) {
    return selection == NULL ? 0 : qn_monitor_stay(selection->monitor, entity);
}

static uint64_t translate(uint64_t entity, void *selection) {
    return qn_selection_id(selection, entity);
}

qn_translator qn_selection_translator(qn_selection *selection) {
    return (qn_translator){translate, selection};
}

static bool renew_references(qn_selection *selection, size_t item, const qn_entity *entities,
                             const char *values, size_t count) {
    size_t size = selection->schema->parts[item].wire.type->size;
    for (size_t i = 0; i < count; i++) {
        qn_referrer referrer = {entities[i], (uint32_t)item};
        qn_referrers_forget(selection->waiting.referrers, referrer);
        if (values != NULL &&
            !qn_selection_note_references(selection, referrer, values + i * size)) {
            return false;
        }
    }
    return true;
}

static bool visit_values(qn_selection *selection, size_t item, const qn_entity *entities,
                         const char *values, size_t count) {
    if (selection->schema->parts[item].wire.refers &&
        !renew_references(selection, item, entities, values, count)) {
        return false;
    }
    const qn_selection_visitor *visitor = selection->visitor;
    return visitor->on_values(item, entities, values, count, visitor->context);
}

static bool visit_entity(qn_selection *selection, size_t item, qn_entity entity, bool if_absent) {
    if (qn_selection_id(selection, entity) == 0) {
        return true;
    }
    const qn_component_info *info = selection->schema->parts[item].info;
    const void *value = qn_get_id(selection->world, entity, info->component, info->type->size);
    if (value == NULL && !if_absent) {
        return true;
    }
    return visit_values(selection, item, &entity, value, 1);
}

static bool visit_selected(qn_selection *selection, size_t item, const qn_entity *entities,
                           const char *values, size_t count) {
    size_t size = selection->schema->parts[item].info->type->size;
    for (size_t row = 0; row < count; row++) {
        size_t run = qn_monitor_leading(selection->monitor, entities + row, count - row);
        if (run > 0 && !visit_values(selection, item, entities + row, values + row * size, run)) {
            return false;
        }
        row += run;
    }
    return true;
}

// A scattered change is a batch of one row, and a chain of cache misses. So such rows are only
// noted and fetched ahead, and later copied together: they share the calls, and their misses
// overlap. Visitors do not change the world, so the rows stay where they are meanwhile.
typedef struct gathered_rows {
    const qn_entity *entities[GATHERED_ROWS];
    const char *values[GATHERED_ROWS];
    size_t count;
} gathered_rows;

QN_INLINE void gather_row(gathered_rows *rows, const qn_entity *entity, const char *value) {
    QN_PREFETCH(entity);
    QN_PREFETCH(value);
    rows->entities[rows->count] = entity;
    rows->values[rows->count++] = value;
}

static bool visit_gathered(qn_selection *selection, size_t item, gathered_rows *rows) {
    const size_t size = selection->schema->parts[item].info->type->size;
    const size_t count = rows->count;
    _Alignas(QN_MAX_TYPE_ALIGN) char values[GATHERED_ROWS * GATHERED_SIZE];
    qn_entity entities[GATHERED_ROWS];
    for (size_t i = 0; i < count; i++) {
        entities[i] = *rows->entities[i];
        qn_copy_bytes(values + i * size, rows->values[i], size);
    }
    rows->count = 0;
    return count == 0 || visit_selected(selection, item, entities, values, count);
}

static bool visit_changes(qn_selection *selection, size_t item) {
    const qn_component_info *info = selection->schema->parts[item].info;
    const size_t size = info->type->size;
    const bool can_gather = size <= GATHERED_SIZE && info->type->foreign == NULL;
    gathered_rows rows;
    rows.count = 0;
    qn_iter it = qn_query_iter(qn_readers_of(selection, item)->changes);
    while (qn_next(&it)) {
        const char *values = size == 0 ? "" : qn_read_inline_(&it, info->component, size);
        if (it.count > 2 || !can_gather) {
            // What was gathered goes first, to keep the order of the rows.
            if (!visit_gathered(selection, item, &rows) ||
                !visit_selected(selection, item, it.entities, values, it.count)) {
                return false;
            }
            continue;
        }
        const uint32_t *later = NULL;
        const size_t later_count = qn_take_lone_rows_(&it, &later);
        if (rows.count + it.count + later_count > GATHERED_ROWS &&
            !visit_gathered(selection, item, &rows)) {
            return false;
        }
        assert(it.count + later_count <= GATHERED_ROWS);
        for (size_t i = 0; i < it.count; i++) {
            gather_row(&rows, it.entities + i, values + i * size);
        }
        for (size_t i = 0; i < later_count; i++) {
            const size_t step = later[i] - it.cursor_.row;
            gather_row(&rows, it.entities + step, values + step * size);
        }
    }
    return it.status == QN_OK && visit_gathered(selection, item, &rows);
}

static bool visit_component(qn_selection *selection, size_t item) {
    if (!visit_changes(selection, item)) {
        return false;
    }
    for (size_t i = 0; i < selection->turnover.entered_count; i++) {
        if (!visit_entity(selection, item, selection->turnover.entered[i], false)) {
            return false;
        }
    }
    qn_log *removals = qn_readers_of(selection, item)->log;
    for (qn_log_entry entry; qn_log_next(removals, &entry);) {
        if (!visit_entity(selection, item, entry.entity, true)) {
            return false;
        }
    }
    for (size_t i = 0; i < selection->waiting.woken.count; i++) {
        qn_referrer woken = selection->waiting.woken.items[i];
        if (woken.part == item && !visit_entity(selection, item, woken.entity, false)) {
            return false;
        }
    }
    return true;
}

static bool visit_resource(qn_selection *selection, size_t item) {
    const qn_item_readers *readers = qn_readers_of(selection, item);
    qn_referrer resource = {.part = (uint32_t)item};
    bool is_due = selection->afresh || qn_waiting_first(&selection->waiting, resource) != NULL;
    // Both readers are run to their ends, or they would report the same again.
    qn_iter it = qn_query_iter(readers->changes);
    while (qn_next(&it)) {
        is_due = true;
    }
    for (qn_log_entry entry; qn_log_next(readers->log, &entry);) {
        is_due = true;
    }
    if (it.status != QN_OK) {
        return false;
    }
    if (!is_due) {
        return true;
    }
    const qn_component_info *info = selection->schema->parts[item].info;
    const void *value = qn_get_resource_id(selection->world, info->component, info->type->size);
    return visit_values(selection, item, &(qn_entity){0}, value, 1);
}

static bool visit_items(qn_selection *selection) {
    for (size_t i = 0; i < selection->schema->count; i++) {
        const qn_schema_part *item = &selection->schema->parts[i];
        bool is_visited;
        if (item->resource) {
            is_visited = visit_resource(selection, i);
        } else if (item->info->is.relation) {
            is_visited = qn_selection_visit_links(selection, i);
        } else {
            is_visited = visit_component(selection, i);
        }
        if (!is_visited) {
            return false;
        }
    }
    return true;
}

static void forget_references_of(qn_selection *selection, const qn_entity *entities, size_t count) {
    for (uint32_t item = 0; item < selection->schema->count; item++) {
        const qn_schema_part *about = &selection->schema->parts[item];
        if (!about->wire.refers || about->resource) {
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            qn_referrers_forget(selection->waiting.referrers, (qn_referrer){entities[i], item});
        }
    }
}

static bool wake_referrers(qn_selection *selection, const qn_entity *targets, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!qn_waiting_wake(selection->world, &selection->waiting, targets[i])) {
            return false;
        }
    }
    return true;
}

static bool follow_turnover(qn_selection *selection) {
    qn_turnover *turnover = &selection->turnover;
    if (selection->afresh) {
        turnover->left_count = 0;
        return qn_waiting_open(selection->world, &selection->waiting);
    }
    qn_waiting_settle(&selection->waiting);
    // The values of those that left go first, so that none of them is woken.
    forget_references_of(selection, turnover->left, turnover->left_count);
    return wake_referrers(selection, turnover->left, turnover->left_count) &&
           wake_referrers(selection, turnover->entered, turnover->entered_count);
}

static bool fell_behind(const qn_selection *selection) {
    for (size_t i = 0; i < selection->readers.count; i++) {
        if (qn_log_fell_behind(qn_readers_of(selection, i)->log)) {
            return true;
        }
    }
    return false;
}

qn_status qn_selection_poll(qn_selection *selection, bool afresh,
                            const qn_selection_visitor *visitor) {
    if (selection == NULL) {
        return QN_ERROR_INVALID;
    }
    qn_world_flush(selection->world);
    selection->afresh |= afresh || fell_behind(selection);
    selection->visitor = visitor;
    if (!follow_components(selection) ||
        qn_monitor_poll(selection->monitor, selection->afresh, &selection->turnover) != QN_OK) {
        return qn_last_failure(selection->world);
    }
    bool is_visited = follow_turnover(selection) &&
                      visitor->on_begin(selection->schema, &selection->turnover, selection->afresh,
                                        visitor->context) &&
                      visit_items(selection);
    // After a failure there is no telling which changes have been reported.
    selection->afresh = !is_visited;
    return is_visited ? QN_OK : qn_last_failure(selection->world);
}

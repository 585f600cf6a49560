#include "state/selection/links.h"
#include "state/selection/references.h"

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

// The monitor alone decides who is selected, so these queries hide nobody.
static qn_query *create_changes(qn_world *world, const qn_schema_part *part) {
    qn_fetch fetch = {.kind = part->info->is.relation ? QN_FETCH_ENTITY : QN_FETCH_VALUE,
                      .component = part->info->component};
    const qn_term terms[] = {{.kind = QN_TERM_CHANGED, .component = part->info->component},
                             {.kind = QN_TERM_WITH, .name = "IsResource"}};
    return qn_query_create_unhidden(world, fetch, terms, part->resource ? 2 : 1);
}

// A new query sees every value as changed, so nothing is lost between the two.
static bool renew_readers(qn_selection *selection) {
    for (size_t i = 0; i < selection->schema->count; i++) {
        const qn_schema_part *part = &selection->schema->parts[i];
        qn_part_readers *readers = &QN_ITEMS_OF(&selection->readers, qn_part_readers)[i];
        qn_query_destroy(readers->changes);
        readers->changes = create_changes(selection->world, part);
        if (readers->changes != NULL && readers->log == NULL) {
            qn_log_desc desc = {.components = &part->info->component, .count = 1};
            readers->log = qn_log_create(selection->world, &desc);
        }
        if (readers->changes == NULL || readers->log == NULL) {
            return false;
        }
    }
    return true;
}

static const qn_schema *create_schema(const qn_selection *selection) {
    qn_buffer names = {.world = selection->world};
    for (size_t at = 0; at < selection->names.length;) {
        const char *name = (const char *)selection->names.data + at;
        qn_put(&names, (const void *)&name, sizeof name);
        at += strlen(name) + 1;
    }
    const qn_schema *schema =
        names.failed ? NULL
                     : qn_schema_create(selection->world, QN_ITEMS_OF(&names, const char *),
                                        QN_COUNT_IN(&names, const char *));
    qn_buffer_free(&names);
    return schema;
}

static bool follow_components(qn_selection *selection) {
    const qn_schema *old = selection->schema;
    if (old->revision != qn_component_revision(selection->world)) {
        const qn_schema *schema = create_schema(selection);
        if (schema == NULL) {
            return false;
        }
        selection->afresh |=
            schema->encoded.length != old->encoded.length ||
            memcmp(schema->encoded.data, old->encoded.data, old->encoded.length) != 0;
        qn_schema_destroy(selection->world, old);
        selection->schema = schema;
    } else if (selection->hiding != 0) {
        return true;
    }
    size_t hiding = count_hiding(selection->world);
    if (hiding != selection->hiding) {
        selection->hiding = renew_readers(selection) ? hiding : 0;
    }
    return selection->hiding != 0;
}

static bool open_selection(qn_selection *selection, const qn_selection_desc *desc) {
    size_t count = 0;
    while (desc->components != NULL && desc->components[count] != NULL) {
        count++;
    }
    selection->schema = qn_schema_create(selection->world, desc->components, count);
    if (selection->schema == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        qn_put(&selection->names, desc->components[i], strlen(desc->components[i]) + 1);
    }
    if (selection->names.failed ||
        !qn_buffer_cover(&selection->readers, count * sizeof(qn_part_readers))) {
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
    *selection = (qn_selection){.world = world,
                                .names.world = world,
                                .readers.world = world,
                                .revisits.world = world,
                                .afresh = true};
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
    for (size_t i = 0; i < QN_COUNT_IN(&selection->readers, qn_part_readers); i++) {
        qn_query_destroy(qn_readers_of(selection, i)->changes);
        qn_log_destroy(qn_readers_of(selection, i)->log);
    }
    qn_monitor_destroy(selection->monitor);
    qn_schema_destroy(world, selection->schema);
    qn_referrers_destroy(selection->referrers);
    qn_buffer_free(&selection->names);
    qn_buffer_free(&selection->readers);
    qn_buffer_free(&selection->revisits);
    qn_wire_release(world, selection);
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

static bool visit_values(qn_selection *selection, size_t part, const qn_entity *entities,
                         const char *values, size_t count) {
    const qn_wire *wire = &selection->schema->parts[part].wire;
    for (size_t i = 0; wire->refers && i < count; i++) {
        qn_referrer referrer = {entities[i], (uint32_t)part};
        qn_referrers_forget(selection->referrers, referrer);
        if (values != NULL &&
            !qn_selection_note_references(selection, referrer, values + i * wire->type->size)) {
            return false;
        }
    }
    return selection->visitor->on_values(part, entities, values, count,
                                         selection->visitor->context);
}

static bool visit_entity(qn_selection *selection, size_t part, qn_entity entity, bool if_absent) {
    if (qn_selection_id(selection, entity) == 0) {
        return true;
    }
    const qn_component_info *info = selection->schema->parts[part].info;
    const void *value = qn_get_id(selection->world, entity, info->component, info->type->size);
    return (value == NULL && !if_absent) || visit_values(selection, part, &entity, value, 1);
}

static bool visit_selected(qn_selection *selection, size_t part, const qn_entity *entities,
                           const char *values, size_t count) {
    size_t size = selection->schema->parts[part].info->type->size;
    for (size_t row = 0; row < count; row++) {
        size_t run = qn_monitor_leading(selection->monitor, entities + row, count - row);
        if (run > 0 && !visit_values(selection, part, entities + row, values + row * size, run)) {
            return false;
        }
        row += run;
    }
    return true;
}

// A scattered change is a batch of one row, and a chain of cache misses. Copied together, the rows
// share the calls and their misses overlap.
static bool visit_changes(qn_selection *selection, size_t part) {
    const qn_component_info *info = selection->schema->parts[part].info;
    const size_t size = info->type->size;
    qn_entity entities[GATHERED_ROWS] = {0};
    _Alignas(QN_MAX_TYPE_ALIGN) char copies[GATHERED_ROWS * GATHERED_SIZE];
    size_t count = 0;
    qn_iter it = qn_query_iter(qn_readers_of(selection, part)->changes);
    while (qn_next(&it)) {
        const char *values = size == 0 ? "" : qn_read_inline_(&it, info->component, size);
        bool gathers = it.count <= 2 && size <= GATHERED_SIZE;
        if (!gathers || count + it.count > GATHERED_ROWS) {
            if (!visit_selected(selection, part, entities, copies, count) ||
                (!gathers && !visit_selected(selection, part, it.entities, values, it.count))) {
                return false;
            }
            count = 0;
        }
        for (size_t row = 0; gathers && row < it.count; row++, count++) {
            entities[count] = it.entities[row];
            memcpy(copies + count * size, values + row * size, size);
        }
    }
    return it.status == QN_OK && visit_selected(selection, part, entities, copies, count);
}

static bool visit_component(qn_selection *selection, size_t part) {
    bool visited = visit_changes(selection, part);
    for (size_t i = 0; visited && i < selection->turnover.entered_count; i++) {
        visited = visit_entity(selection, part, selection->turnover.entered[i], false);
    }
    qn_log *log = qn_readers_of(selection, part)->log;
    for (qn_log_entry entry; visited && qn_log_next(log, &entry);) {
        visited = visit_entity(selection, part, entry.entity, true);
    }
    for (size_t i = 0; visited && i < QN_COUNT_IN(&selection->revisits, qn_referrer); i++) {
        qn_referrer referrer = QN_ITEMS_OF(&selection->revisits, qn_referrer)[i];
        visited = referrer.part != part || visit_entity(selection, part, referrer.entity, false);
    }
    return visited;
}

static bool visit_resource(qn_selection *selection, size_t part) {
    const qn_part_readers *readers = qn_readers_of(selection, part);
    bool due = selection->afresh;
    qn_iter it = qn_query_iter(readers->changes);
    while (qn_next(&it)) {
        due = true;
    }
    for (qn_log_entry entry; qn_log_next(readers->log, &entry);) {
        due = true;
    }
    for (size_t i = 0; i < QN_COUNT_IN(&selection->revisits, qn_referrer); i++) {
        due |= QN_ITEMS_OF(&selection->revisits, qn_referrer)[i].part == part;
    }
    if (it.status != QN_OK || !due) {
        return it.status == QN_OK;
    }
    const qn_component_info *info = selection->schema->parts[part].info;
    return visit_values(selection, part, &(qn_entity){0},
                        qn_get_resource_id(selection->world, info->component, info->type->size), 1);
}

static void revisit_referrers(qn_selection *selection, const qn_entity *targets, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qn_referrer found;
        while (qn_referrers_next(selection->referrers, targets[i], &(uint32_t){0}, &found)) {
            qn_referrers_forget(selection->referrers, found);
            qn_put(&selection->revisits, &found, sizeof found);
        }
    }
}

static bool follow_turnover(qn_selection *selection) {
    const qn_turnover *turnover = &selection->turnover;
    selection->revisits.length = 0;
    if (selection->afresh) {
        selection->turnover.left_count = 0;
        qn_buffer_free(&selection->revisits);
        qn_referrers_destroy(selection->referrers);
        selection->referrers = qn_referrers_create(selection->world);
        return selection->referrers != NULL;
    }
    for (uint32_t part = 0; turnover->left_count > 0 && part < selection->schema->count; part++) {
        const qn_schema_part *about = &selection->schema->parts[part];
        for (size_t i = 0; about->wire.refers && !about->resource && i < turnover->left_count;
             i++) {
            qn_referrers_forget(selection->referrers, (qn_referrer){turnover->left[i], part});
        }
    }
    revisit_referrers(selection, turnover->left, turnover->left_count);
    revisit_referrers(selection, turnover->entered, turnover->entered_count);
    return !selection->revisits.failed;
}

static bool fell_behind(const qn_selection *selection) {
    for (size_t i = 0; i < QN_COUNT_IN(&selection->readers, qn_part_readers); i++) {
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
        return qn_wire_failure(selection->world);
    }
    const qn_schema *schema = selection->schema;
    bool visited =
        follow_turnover(selection) &&
        visitor->on_begin(schema, &selection->turnover, selection->afresh, visitor->context);
    for (size_t i = 0; visited && i < schema->count; i++) {
        visited = schema->parts[i].resource            ? visit_resource(selection, i)
                  : schema->parts[i].info->is.relation ? qn_selection_visit_links(selection, i)
                                                       : visit_component(selection, i);
    }
    selection->afresh = !visited;
    return visited ? QN_OK : qn_wire_failure(selection->world);
}

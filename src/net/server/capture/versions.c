#include "net/server/capture/versions.h"

#include "net/server/capture/subjects.h"
#include "net/server/core/peer.h"

QN_INLINE void mark_viewers_stale(const qn_server *server, net_subject *subject) {
    for (uint32_t i = 0; i < subject->viewer_count; i++) {
        net_viewer viewer = *net_viewer_at(subject, i);
        net_set_add(&server->peers.list.items[viewer.peer]->table.stale, viewer.number);
    }
}

bool qn_net_capture_later(qn_server *server, qn_entity entity) {
    net_subject *subject = net_subject_of(server, entity);
    if (subject == NULL || subject->is_pending || subject->is_resource) {
        return true;
    }
    subject->is_pending =
        qn_vector_push(server->world, &server->capture.pending, qn_entity_slot(entity));
    return subject->is_pending;
}

// Makes the scratch cells the subject's version, unless they are already.
static bool publish(qn_server *server, net_subject *subject) {
    const qn_world *world = server->world;
    if (server->scratch.cells.count > NET_MAX_CELLS) {
        char path[128];
        qn_path(world, subject->entity, path, sizeof path);
        qn_fail(world, QN_ERROR_LIMIT, "cannot replicate %s: it has more than %d numbers to send",
                path, NET_MAX_CELLS);
        return false;
    }
    if (net_version_is(subject->version, server->scratch.cells.items,
                       server->scratch.cells.count)) {
        return true;
    }
    net_version *version =
        net_version_make(&server->pool, server->scratch.cells.items, server->scratch.cells.count);
    if (version == NULL) {
        return false;
    }
    if (qn_net_references_differ(&server->types.schema, subject->version, version) &&
        !qn_net_note_references(&server->types.schema, version, true, server->referrers,
                                qn_entity_slot(subject->entity))) {
        net_release(&server->pool, version);
        net_replace(&server->pool, &subject->version, NULL);
        return false;
    }
    net_replace(&server->pool, &subject->version, version);
    subject->is_personal = false;
    NET_FOR_SECTIONS(section, version) {
        const net_item *item = &server->types.schema.items.items[section.item];
        subject->is_personal |= item->refers || item->is_owner_only;
    }
    mark_viewers_stale(server, subject);
    return true;
}

static bool add_links(qn_server *server, qn_entity entity, const net_item *item) {
    const qn_world *world = server->world;
    net_cells *cells = &server->scratch.cells;
    for (qn_walk link = qn_targets_id(world, entity, item->info->component); qn_walk_next(&link);) {
        if (!qn_vector_push(world, cells, link.entity) ||
            !qn_net_flatten(world, item->info->name, item->plan, link.data, cells)) {
            return false;
        }
    }
    return true;
}

static bool add_order(qn_server *server, qn_entity entity, const net_item *item) {
    const qn_world *world = server->world;
    for (qn_walk link = qn_sources_id(world, entity, item->info->component); qn_walk_next(&link);) {
        if (!qn_vector_push(world, &server->scratch.cells, link.entity)) {
            return false;
        }
    }
    return true;
}

static bool add_cells(qn_server *server, qn_entity entity, const net_item *item) {
    if (item->kind == NET_LINKS) {
        return add_links(server, entity, item);
    }
    if (item->kind == NET_ORDER) {
        return add_order(server, entity, item);
    }
    const void *value = qn_get_id(server->world, entity, item->info->component, item->plan->size);
    return qn_net_flatten(server->world, item->info->name, item->plan, value,
                          &server->scratch.cells);
}

static bool add_section(qn_server *server, qn_entity entity, uint32_t item) {
    net_cells *cells = &server->scratch.cells;
    // The head is filled in once the length is known.
    uint32_t head = cells->count;
    if (!qn_vector_push(server->world, cells, 0) ||
        !add_cells(server, entity, &server->types.schema.items.items[item])) {
        return false;
    }
    cells->items[head] = net_section_head(item, cells->count - head - 1);
    return true;
}

// Lists the items that the entity has, in rising order.
static bool list_items(qn_server *server, qn_entity entity) {
    const qn_world *world = server->world;
    const net_items *items = &server->types.schema.items;
    size_t count = 0;
    do {
        if (!qn_vector_reserve(world, &server->capture.components, count)) {
            return false;
        }
        count = qn_components_of(world, entity, server->capture.components.items,
                                 server->capture.components.capacity);
    } while (count > server->capture.components.capacity);
    server->capture.items.count = 0;
    if (!qn_vector_reserve(world, &server->capture.items, items->count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t item = net_item_of(&server->types.schema, server->capture.components.items[i]);
        if (item != NET_NO_ITEM) {
            qn_vector_append(&server->capture.items, item);
        }
    }
    // One source alone has no order.
    for (uint32_t i = server->types.schema.listed; i < server->types.schema.orders_end; i++) {
        if (qn_source_count_id(world, entity, items->items[i].info->component) > 1) {
            qn_vector_append(&server->capture.items, i);
        }
    }
    return qn_net_sort_numbers(world, &server->capture.items);
}

bool qn_net_capture_whole(qn_server *server, net_subject *subject) {
    if (!list_items(server, subject->entity)) {
        return false;
    }
    const net_numbers *items = &server->capture.items;
    server->scratch.cells.count = 0;
    for (uint32_t i = 0; i < items->count; i++) {
        if (!add_section(server, subject->entity, items->items[i])) {
            return false;
        }
    }
    return publish(server, subject);
}

bool qn_net_capture_resource(qn_server *server, uint32_t item, bool is_present) {
    qn_component component = server->types.schema.items.items[item].info->component;
    qn_entity entity = is_present ? qn_resource_entity_id(server->world, component) : 0;
    uint32_t *place = &server->capture.resources.items[item];
    const net_subject *old = *place == 0 ? NULL : net_subject_at(server, *place - 1);
    // The slot may have passed to another subject already.
    if (old != NULL && old->entity != entity && old->is_resource &&
        (old->version == NULL || net_section_at(old->version, 0).item == item)) {
        qn_net_subject_end(server, *place - 1);
    }
    *place = 0;
    if (entity == 0) {
        return true;
    }
    net_subject *subject =
        qn_net_subject_begin(server, entity, &server->types.schema.items.items[item]);
    if (subject == NULL) {
        return false;
    }
    *place = qn_entity_slot(entity) + 1;
    server->scratch.cells.count = 0;
    return add_section(server, entity, item) && publish(server, subject);
}

// The usual change: a section that was there gets new cells, as many as it had and none a
// reference.
QN_INLINE bool capture_in_place(qn_server *server, net_subject *subject, uint32_t item,
                                const uint64_t *cells) {
    net_version *version = subject->version;
    net_section section = net_find_section(version, item);
    if (section.cells == NULL) {
        return qn_net_capture_later(server, subject->entity);
    }
    if (net_same_cells(section.cells, cells, section.length)) {
        return true;
    }
    // A version that a peer holds must stay as it is. One that nobody else holds is overwritten,
    // under a new id so that no shared body is taken for it.
    if (version->holders > 1) {
        net_version *copy = net_version_make(&server->pool, version->cells, version->count);
        if (copy == NULL) {
            return false;
        }
        version->holders--;
        subject->version = copy;
    } else {
        version->id = ++server->pool.last_id;
    }
    net_copy_cells(subject->version->cells + (section.cells - version->cells), cells,
                   section.length);
    mark_viewers_stale(server, subject);
    return true;
}

QN_INLINE void prefetch_subjects(const qn_server *server, const qn_entity *entities, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = qn_entity_slot(entities[i]);
        if (slot < server->subjects.capacity) {
            QN_PREFETCH(net_subject_at(server, slot));
            QN_PREFETCH(&net_subject_at(server, slot)->other_viewers);
        }
    }
}

bool qn_net_capture_rows(qn_server *server, uint32_t item, const qn_entity *entities,
                         const char *values, size_t count) {
    const net_node *plan = server->types.schema.items.items[item].plan;
    assert(plan->cells != NET_VARIES && !plan->refers);
    size_t most = plan->cells < 1024 ? NET_BATCH : 1;
    if (!qn_vector_reserve(server->world, &server->scratch.cells, most * plan->cells)) {
        return false;
    }
    for (size_t first = 0; first < count; first += most) {
        size_t rows = QN_MIN(most, count - first);
        net_subject *subjects[NET_BATCH];
        prefetch_subjects(server, entities + first + rows, QN_MIN(most, count - first - rows));
        for (size_t i = 0; i < rows; i++) {
            net_subject *subject = net_subject_of(server, entities[first + i]);
            subjects[i] = NULL;
            if (subject != NULL && !subject->is_pending && !subject->is_resource) {
                subjects[i] = subject;
                net_prefetch_version(subject->version);
                if (subject->viewer_count > 1) {
                    QN_PREFETCH(subject->other_viewers.items);
                }
            }
        }
        qn_net_flatten_rows(plan, values + first * plan->size, rows, server->scratch.cells.items);
        for (size_t i = 0; i < rows; i++) {
            if (subjects[i] != NULL &&
                !capture_in_place(server, subjects[i], item,
                                  server->scratch.cells.items + i * plan->cells)) {
                return false;
            }
        }
    }
    return true;
}

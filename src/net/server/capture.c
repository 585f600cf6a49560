// From the world's changes to new versions.
#include "net/server/server.h"

static net_subject *subject_of(const qn_server *server, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    return slot < server->subjects.capacity && server->subjects.items[slot].entity == entity
               ? &server->subjects.items[slot]
               : NULL;
}

QN_INLINE void tell_viewers(const qn_server *server, net_subject *subject) {
    for (uint32_t i = 0; i < subject->viewer_count; i++) {
        net_viewer viewer = *net_viewer_at(subject, i);
        net_set_add(&server->peers.items[viewer.peer]->account.stale, viewer.number);
    }
}

void qn_net_subject_end(qn_server *server, uint32_t slot) {
    net_subject *subject = &server->subjects.items[slot];
    if (subject->entity != 0) {
        subject->entity = 0;
        net_replace(&server->pool, &subject->version, NULL);
        qn_referrers_forget(server->referrers, net_referrer(slot));
        qn_net_doubt_all_peers(server, slot);
    }
}

// `resource` is null for an ordinary entity.
static net_subject *begin_subject(qn_server *server, qn_entity entity, const net_item *resource) {
    uint32_t slot = qn_entity_slot(entity);
    if (!net_reserve(server->world, &server->subjects, (size_t)slot + 1)) {
        return NULL;
    }
    net_subject *subject = &server->subjects.items[slot];
    uint32_t incarnation = qn_incarnation(server->world, entity);
    if (subject->entity != entity || subject->incarnation != incarnation) {
        qn_net_subject_end(server, slot);
        subject->entity = entity;
        subject->incarnation = incarnation;
        subject->is_resource = resource != NULL;
        subject->is_owner_only = resource != NULL && resource->is_owner_only;
        subject->life++;
        qn_net_doubt_all_peers(server, slot);
    }
    return subject;
}

static bool put_off(qn_server *server, qn_entity entity) {
    net_subject *subject = subject_of(server, entity);
    if (subject == NULL || subject->is_pending || subject->is_resource) {
        return true;
    }
    subject->is_pending = net_push(server->world, &server->pending, qn_entity_slot(entity));
    return subject->is_pending;
}

// Makes the server's `cells` the subject's version, unless they are already.
static bool publish(qn_server *server, net_subject *subject) {
    const qn_world *world = server->world;
    if (server->cells.count > NET_MAX_CELLS) {
        char path[128];
        qn_path(world, subject->entity, path, sizeof path);
        qn_fail(world, QN_ERROR_LIMIT, "cannot replicate %s: it has more than %d numbers to send",
                path, NET_MAX_CELLS);
        return false;
    }
    if (net_version_is(subject->version, server->cells.items, server->cells.count)) {
        return true;
    }
    net_version *version =
        net_version_make(&server->pool, server->cells.items, server->cells.count);
    if (version == NULL) {
        return false;
    }
    if (qn_net_references_differ(&server->schema, subject->version, version) &&
        !qn_net_note_references(&server->schema, version, true, server->referrers,
                                qn_entity_slot(subject->entity))) {
        net_release(&server->pool, version);
        net_replace(&server->pool, &subject->version, NULL);
        return false;
    }
    net_replace(&server->pool, &subject->version, version);
    subject->is_personal = false;
    NET_FOR_SECTIONS(section, version) {
        const net_item *item = &server->schema.items.items[section.item];
        subject->is_personal |= item->refers || item->is_owner_only;
    }
    tell_viewers(server, subject);
    return true;
}

static bool add_section(qn_server *server, qn_entity entity, uint32_t index) {
    const qn_world *world = server->world;
    const net_item *item = &server->schema.items.items[index];
    qn_component component = item->info->component;
    net_cells *cells = &server->cells;
    uint32_t start = cells->count;
    bool done = net_push(world, cells, 0);
    if (item->kind == NET_VALUE || item->kind == NET_RESOURCE) {
        const void *value = qn_get_id(world, entity, component, item->plan->size);
        done = done && qn_net_flatten(world, item->plan, value, cells);
    } else {
        qn_walk link =
            (item->kind == NET_ORDER ? qn_sources_id : qn_targets_id)(world, entity, component);
        while (done && qn_walk_next(&link)) {
            done = net_push(world, cells, link.entity) &&
                   (item->kind == NET_ORDER || qn_net_flatten(world, item->plan, link.data, cells));
        }
    }
    if (done) {
        cells->items[start] = net_section_head(index, cells->count - start - 1);
    }
    return done;
}

static bool list_items(qn_server *server, qn_entity entity) {
    const qn_world *world = server->world;
    const net_items *items = &server->schema.items;
    size_t count = 0;
    do {
        if (!net_reserve(world, &server->components, count)) {
            return false;
        }
        count =
            qn_components_of(world, entity, server->components.items, server->components.capacity);
    } while (count > server->components.capacity);
    server->numbers.count = 0;
    if (!net_reserve(world, &server->numbers, items->count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t item = net_item_of(&server->schema, server->components.items[i]);
        if (item != NET_NO_ITEM) {
            net_append(&server->numbers, item);
        }
    }
    for (uint32_t i = items->count; i-- > 0 && items->items[i].kind == NET_ORDER;) {
        if (qn_source_count_id(world, entity, items->items[i].info->component) > 1) {
            net_append(&server->numbers, i);
        }
    }
    return qn_net_sort_numbers(world, &server->numbers);
}

static bool capture_whole(qn_server *server, net_subject *subject) {
    bool done = list_items(server, subject->entity);
    server->cells.count = 0;
    for (uint32_t i = 0; done && i < server->numbers.count; i++) {
        done = add_section(server, subject->entity, server->numbers.items[i]);
    }
    return done && publish(server, subject);
}

static bool capture_resource(qn_server *server, uint32_t item, bool is_present) {
    qn_component component = server->schema.items.items[item].info->component;
    qn_entity entity = is_present ? qn_resource_entity_id(server->world, component) : 0;
    uint32_t *place = &server->resources.items[item];
    const net_subject *old = *place == 0 ? NULL : &server->subjects.items[*place - 1];
    // The slot may have passed to another subject already.
    if (old != NULL && old->entity != entity && old->is_resource &&
        (old->version == NULL || net_section_at(old->version, 0).item == item)) {
        qn_net_subject_end(server, *place - 1);
    }
    *place = 0;
    net_subject *subject =
        entity == 0 ? NULL : begin_subject(server, entity, &server->schema.items.items[item]);
    if (subject == NULL) {
        return entity == 0;
    }
    *place = qn_entity_slot(entity) + 1;
    server->cells.count = 0;
    return add_section(server, entity, item) && publish(server, subject);
}

// The usual change: a section that was there gets new cells, as many as it had and none a
// reference.
QN_INLINE bool capture_in_place(qn_server *server, net_subject *subject, uint32_t item,
                                const uint64_t *cells) {
    net_version *version = subject->version;
    net_section section = net_find_section(version, item);
    if (section.cells == NULL) {
        return put_off(server, subject->entity);
    }
    if (net_same_cells(section.cells, cells, section.length)) {
        return true;
    }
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
    tell_viewers(server, subject);
    return true;
}

static bool capture_rows(qn_server *server, uint32_t item, const qn_entity *entities,
                         const char *values, size_t count) {
    const net_node *plan = server->schema.items.items[item].plan;
    size_t most = plan->cells < 1024 ? NET_BATCH : 1;
    if (!net_reserve(server->world, &server->cells, most * plan->cells)) {
        return false;
    }
    for (size_t first = 0; first < count; first += most) {
        size_t rows = QN_MIN(most, count - first);
        net_subject *subjects[NET_BATCH];
        for (size_t i = 0; i < rows; i++) {
            net_subject *subject = subject_of(server, entities[first + i]);
            subjects[i] =
                subject == NULL || subject->is_pending || subject->is_resource ? NULL : subject;
            net_prefetch_version(subject != NULL ? subject->version : NULL);
        }
        qn_net_flatten_rows(plan, values + first * plan->size, rows, server->cells.items);
        for (size_t i = 0; i < rows; i++) {
            if (subjects[i] != NULL && !capture_in_place(server, subjects[i], item,
                                                         server->cells.items + i * plan->cells)) {
                return false;
            }
        }
    }
    return true;
}

static bool on_values(size_t section, const qn_entity *entities, const void *values, size_t count,
                      void *context) {
    qn_server *server = context;
    const net_item *item = &server->schema.items.items[section];
    if (item->kind == NET_RESOURCE) {
        return capture_resource(server, (uint32_t)section, values != NULL);
    }
    if (values != NULL && !item->refers && item->cells != NET_VARIES && item->cells > 0) {
        return capture_rows(server, (uint32_t)section, entities, values, count);
    }
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        done = put_off(server, entities[i]);
    }
    return done;
}

static bool on_link(size_t section, qn_entity source, qn_entity target, const void *data,
                    void *server) {
    (void)section;
    (void)data;
    return put_off(server, source) && put_off(server, target);
}

static bool on_list(size_t section, qn_entity entity, bool of_sources, void *server) {
    (void)section;
    (void)of_sources;
    return put_off(server, entity);
}

static bool on_begin(const qn_schema *schema, const qn_turnover *turnover, bool afresh,
                     void *context) {
    (void)schema;
    qn_server *server = context;
    for (uint32_t slot = 0; afresh && slot < server->subjects.capacity; slot++) {
        const net_subject *subject = &server->subjects.items[slot];
        if (!subject->is_resource && qn_selection_id(server->selection, subject->entity) == 0) {
            qn_net_subject_end(server, slot);
        }
    }
    for (size_t i = 0; i < turnover->left_count; i++) {
        const net_subject *subject = subject_of(server, turnover->left[i]);
        if (subject != NULL && !subject->is_resource) {
            qn_net_subject_end(server, qn_entity_slot(subject->entity));
        }
    }
    for (size_t i = 0; i < turnover->entered_count; i++) {
        qn_entity entity = turnover->entered[i];
        if (!qn_has(server->world, entity, IsResource) &&
            (begin_subject(server, entity, NULL) == NULL || !put_off(server, entity))) {
            return false;
        }
    }
    return true;
}

qn_status qn_server_capture(qn_server *server) {
    if (server == NULL) {
        return QN_ERROR_INVALID;
    }
    qn_selection_visitor visitor = {on_begin, on_values, on_link, on_list, server};
    qn_world_flush(server->world);
    // Audiences come first, so that a new subject is offered to the peers that may see it.
    bool done = qn_net_server_follow(server) == QN_OK && qn_net_audiences_capture(server) &&
                qn_selection_poll(server->selection, !server->is_captured, &visitor) == QN_OK;
    for (uint32_t i = 0; i < server->pending.count; i++) {
        net_subject *subject = &server->subjects.items[server->pending.items[i]];
        subject->is_pending = false;
        done = done &&
               (subject->entity == 0 || subject->is_resource || capture_whole(server, subject));
    }
    server->pending.count = 0;
    server->is_captured = done;
    if (!done) {
        return qn_net_status(server->world, false);
    }
    server->tick++;
    server->encoded.count = 0;
    server->tallies.count = 0;
    NET_FOR_PEERS(peer, server) {
        if (peer->captured_input != peer->input) {
            peer->captured_input = peer->input;
            peer->channel.news = NET_REPEATS;
        }
    }
    return QN_OK;
}

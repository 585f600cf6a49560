// Whatever the filter reads is an input. A change to an input casts doubt on an entity, and only
// the entities in doubt are tested again.
#include "query/api/monitor.h"
#include "query/match/create.h"
#include "query/match/prepare.h"
#include "storage/tracking/watch.h"
#include "world/access/log.h"
#include "world/shard/shard.h"

#include <assert.h>

typedef struct monitor_input {
    const qn_node *node;
    qn_info *info;
    qn_track_kind track;  // QN_TRACK_KINDS if the log says it all
    bool spreads;         // it is read through a link, so its changes concern the sources
    qn_entity named;      // the entity that a path stood for at the last poll
    uint64_t spaces_made; // in the world, by the last poll
} monitor_input;

enum {
    DOUBTED = 1,
    SPREADS = 2,
    DIED = 4,
};

typedef struct slot_state {
    uint32_t generation; // of the entity that passes, or zero
    uint32_t stays;      // how often an entity in the slot has entered
} slot_state;

struct qn_monitor {
    qn_matcher *matcher;
    qn_log *log;
    uint32_t serial; // of the matcher when the inputs were listed, or zero
    uint32_t seen;
    bool doubts_all;
    bool spreads_far; // over more than one link
    QN_VECTOR(monitor_input) inputs;
    QN_VECTOR(slot_state) slots; // by slot, as the next three have capacity for every slot
    QN_VECTOR(uint8_t) flags;
    QN_VECTOR(uint32_t) doubted;
    QN_VECTOR(uint32_t) spreading;
    QN_VECTOR(qn_entity) left;
    QN_VECTOR(qn_entity) entered;
};

static qn_store *store_of(const qn_monitor *monitor) {
    return &monitor->matcher->core->store;
}

static bool is_transitive(const qn_node *node) {
    return node->reach != NULL && node->reach->transitive;
}

// The log has removals and links. Stamps must give the rest: new values, and added components.
static qn_track_kind track_for(const qn_node *node) {
    if (node->kind == QN_NODE_COMPARE || node->kind == QN_NODE_IN_AREA) {
        return QN_TRACK_CHANGED;
    }
    return node->info->links == NULL ? QN_TRACK_ADDED : QN_TRACK_KINDS;
}

// `depth` counts the links between the entity that is followed and the one that the node is about.
static bool add_input(qn_monitor *monitor, const qn_node *node, int depth) {
    qn_store *store = store_of(monitor);
    monitor_input added = {.node = node,
                           .info = node->info,
                           .track = track_for(node),
                           .spreads = depth > 0 || is_transitive(node)};
    if (!qn_reserve(&store->heap, &monitor->inputs, (size_t)monitor->inputs.count + 1)) {
        return false;
    }
    if (added.track != QN_TRACK_KINDS && !qn_watch(store, added.info, added.track)) {
        return false;
    }
    monitor->inputs.items[monitor->inputs.count++] = added;
    monitor->spreads_far |= depth > 1 || is_transitive(node);
    return true;
}

static bool add_inputs(qn_monitor *monitor, const qn_node *node, int depth) {
    if (!qn_node_is_group(node)) {
        if (!add_input(monitor, node, depth)) {
            return false;
        }
        return node->first == NULL || add_inputs(monitor, node->first, depth + 1);
    }
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (!add_inputs(monitor, child, depth)) {
            return false;
        }
    }
    return true;
}

static void drop_inputs(qn_monitor *monitor) {
    while (monitor->inputs.count > 0) {
        const monitor_input *last = &monitor->inputs.items[--monitor->inputs.count];
        if (last->track != QN_TRACK_KINDS) {
            qn_unwatch(store_of(monitor), last->info, last->track);
        }
    }
}

static bool drain_log(void *context);

// The old log must have been read to its end.
static bool list_inputs(qn_monitor *monitor) {
    qn_world *world = &monitor->matcher->core->root;
    drop_inputs(monitor);
    monitor->doubts_all = true;
    qn_component *components = NULL;
    if (add_inputs(monitor, monitor->matcher->program.filter, 0)) {
        components =
            qn_heap_resize(qn_heap_of(world), NULL, monitor->inputs.count, sizeof *components);
    }
    if (components == NULL) {
        qn_report_memory(world);
        return false;
    }
    for (uint32_t i = 0; i < monitor->inputs.count; i++) {
        components[i] = monitor->inputs.items[i].info->about.component;
    }
    qn_log *log =
        qn_log_create(world, &(qn_log_desc){components, monitor->inputs.count, true, true});
    qn_heap_free(qn_heap_of(world), components);
    if (log != NULL) {
        qn_log_set_drain(log, drain_log, monitor);
        qn_log_destroy(monitor->log);
        monitor->log = log;
        monitor->serial = monitor->matcher->serial;
    }
    return log != NULL;
}

static const char *find_fault(const qn_matcher *m) {
    for (uint32_t i = 0; i < m->syntax.fetch_count; i++) {
        if (m->syntax.fetches[i].resource) {
            return "a resource";
        }
    }
    if (m->program.join != NULL) {
        return "a variable, or a comparison of two fields";
    }
    if (m->program.watchers.count > 0) {
        return "a change term";
    }
    return m->syntax.parameters.count > 0 ? "a parameter" : NULL;
}

static qn_matcher *create_matcher(qn_world *world, const qn_monitor_desc *desc) {
    qn_query_desc query = {.text = desc->filter != NULL ? desc->filter : "Entity"};
    qn_matcher *m = qn_matcher_create(world, &query,
                                      (qn_matcher_options){.allows_disabled = desc->disabled_too});
    if (m == NULL) {
        return NULL;
    }
    const char *fault = find_fault(m);
    if (fault != NULL) {
        qn_matcher_destroy(m);
        qn_fail(world, QN_ERROR_INVALID, "cannot follow the filter \"%s\": it holds %s", query.text,
                fault);
        return NULL;
    }
    return m;
}

qn_monitor *qn_monitor_create(qn_world *world, const qn_monitor_desc *desc) {
    if (qn_need_stepping_thread(world, "create a monitor") != QN_OK ||
        qn_need_whole(world, "create a monitor") != QN_OK) {
        return NULL;
    }
    qn_matcher *matcher = create_matcher(world, desc != NULL ? desc : &(qn_monitor_desc){0});
    if (matcher == NULL) {
        return NULL;
    }
    qn_monitor *monitor = qn_heap_zeroed(qn_heap_of(world), 1, sizeof *monitor);
    if (monitor == NULL || !qn_tick_keep(qn_store_of(world), &monitor->seen)) {
        qn_heap_free(qn_heap_of(world), monitor);
        qn_matcher_destroy(matcher);
        qn_report_memory(world);
        return NULL;
    }
    monitor->matcher = matcher;
    qn_world_retain(world);
    if (!list_inputs(monitor)) {
        qn_monitor_destroy(monitor);
        return NULL;
    }
    return monitor;
}

void qn_monitor_destroy(qn_monitor *monitor) {
    if (monitor == NULL ||
        qn_need_stepping_thread(&monitor->matcher->core->root, "destroy a monitor") != QN_OK) {
        return;
    }
    const qn_world *world = &monitor->matcher->core->root;
    qn_store *store = store_of(monitor);
    drop_inputs(monitor);
    qn_log_destroy(monitor->log);
    qn_tick_drop(store, &monitor->seen);
    qn_matcher_destroy(monitor->matcher);
    qn_heap_free(&store->heap, monitor->inputs.items);
    qn_heap_free(&store->heap, monitor->slots.items);
    qn_heap_free(&store->heap, monitor->flags.items);
    qn_heap_free(&store->heap, monitor->doubted.items);
    qn_heap_free(&store->heap, monitor->spreading.items);
    qn_heap_free(&store->heap, monitor->left.items);
    qn_heap_free(&store->heap, monitor->entered.items);
    qn_heap_free(&store->heap, monitor);
    qn_world_release(world);
}

static bool cover_slots(qn_monitor *monitor) {
    const qn_store *store = store_of(monitor);
    uint32_t count = QN_MAX(store->index.record_count, monitor->slots.count);
    if (!qn_reserve_zeroed(&store->heap, &monitor->slots, count) ||
        !qn_reserve_zeroed(&store->heap, &monitor->flags, count) ||
        !qn_reserve(&store->heap, &monitor->doubted, count) ||
        !qn_reserve(&store->heap, &monitor->spreading, count)) {
        return false;
    }
    monitor->slots.count = count;
    return true;
}

// A slot beyond those covered was used and taken back by a restore, and has never passed.
static void doubt(qn_monitor *monitor, uint32_t slot, uint8_t flags) {
    if (slot >= monitor->slots.count) {
        return;
    }
    uint8_t *has = &monitor->flags.items[slot];
    // The flags see to it that a slot joins each list once, so neither has to grow.
    if (*has == 0) {
        assert(monitor->doubted.count < monitor->doubted.capacity);
        monitor->doubted.items[monitor->doubted.count++] = slot;
    }
    if ((flags & ~*has & SPREADS) != 0) {
        monitor->spreading.items[monitor->spreading.count++] = slot;
    }
    *has |= flags | DOUBTED;
}

// Doubts take the same memory however many entries cast them. So the world calls this too, for a
// monitor that nobody polls.
static bool drain_log(void *context) {
    qn_monitor *monitor = context;
    if (!cover_slots(monitor)) {
        return false;
    }
    for (qn_log_entry entry; qn_log_next(monitor->log, &entry);) {
        uint8_t flags = entry.kind == QN_LOG_DESPAWN ? DIED : 0;
        for (uint32_t i = 0; entry.component.id != 0 && i < monitor->inputs.count; i++) {
            const monitor_input *read = &monitor->inputs.items[i];
            flags |= read->spreads && read->info->id == entry.component.id ? SPREADS : 0;
        }
        if (entry.kind != QN_LOG_REORDER) {
            doubt(monitor, qn_entity_slot(entry.entity), flags);
        }
    }
    return true;
}

// Without `entities`, the rows are slots.
static void read_track(qn_monitor *monitor, const monitor_input *read, const qn_track *track,
                       const qn_entity *entities, uint32_t count) {
    for (uint32_t row = 0; (row = qn_track_next(track, row, count, monitor->seen)) < count; row++) {
        doubt(monitor, entities != NULL ? qn_entity_slot(entities[row]) : row,
              read->spreads ? SPREADS : 0);
    }
}

static void read_stamps(qn_monitor *monitor, const monitor_input *read) {
    const qn_store *store = store_of(monitor);
    const qn_info *info = read->info;
    if (info->links != NULL) {
        read_track(monitor, read, info->links->tracks[read->track], NULL,
                   info->links->ends.capacity);
    } else if (info->sparse != NULL) {
        read_track(monitor, read, info->sparse->column.tracks[read->track],
                   info->sparse->set.entities, info->sparse->set.count);
    }
    for (uint32_t i = 0; !qn_info_is_outside_tables(info) && i < store->tables.listed.count; i++) {
        const qn_table *table = store->tables.listed.items[i];
        const qn_column *column = qn_column_in(info, table->number);
        if (column != NULL) {
            read_track(monitor, read, column->tracks[read->track], table->entities, table->count);
        }
    }
}

// Casts doubt on the sources of each entity that is read through a link. The list grows meanwhile.
static void spread(qn_monitor *monitor) {
    for (uint32_t at = 0; at < monitor->spreading.count; at++) {
        for (uint32_t i = 0; i < monitor->inputs.count; i++) {
            const monitor_input *read = &monitor->inputs.items[i];
            if (read->node->kind != QN_NODE_LINKS_IF && !is_transitive(read->node)) {
                continue;
            }
            QN_FOR_LINKS(link, read->info->links, monitor->spreading.items[at], QN_SOURCES) {
                doubt(monitor, qn_entity_slot(qn_link_at(read->info->links, link)->source),
                      monitor->spreads_far ? SPREADS : 0);
            }
        }
    }
}

static void gather_doubts(qn_monitor *monitor) {
    qn_loans_settle(store_of(monitor));
    uint32_t now = qn_ticks_take(store_of(monitor), 1);
    for (uint32_t i = 0; i < monitor->inputs.count; i++) {
        monitor_input *read = &monitor->inputs.items[i];
        // Any move may change who is nearest, and a new space may have another wrap.
        if (read->node->area != NULL) {
            uint64_t spaces_made = monitor->matcher->core->indexing.spaces_made;
            monitor->doubts_all |=
                read->node->clause->kind == QN_TERM_NEAREST || read->spaces_made != spaces_made;
            read->spaces_made = spaces_made;
        }
        if (qn_node_has_target(read->node)) {
            monitor->doubts_all |= read->named != read->node->value.as.entity;
            read->named = read->node->value.as.entity;
        }
    }
    for (uint32_t slot = 0; monitor->doubts_all && slot < monitor->slots.count; slot++) {
        doubt(monitor, slot, 0);
    }
    for (uint32_t i = 0; !monitor->doubts_all && i < monitor->inputs.count; i++) {
        if (monitor->inputs.items[i].track != QN_TRACK_KINDS) {
            read_stamps(monitor, &monitor->inputs.items[i]);
        }
    }
    spread(monitor);
    monitor->seen = now;
    monitor->doubts_all = false;
}

// The generation of the entity in the slot, if there is one and it passes; else zero.
static uint32_t test(const qn_monitor *monitor, uint32_t slot) {
    const qn_store *store = store_of(monitor);
    if (slot >= store->index.record_count || store->index.records[slot].table == 0) {
        return 0;
    }
    const qn_record_ *record = &store->index.records[slot];
    uint8_t verdict = monitor->matcher->verdicts.items[record->table];
    bool passes =
        verdict == QN_EVERY_ROW ||
        (verdict == QN_SOME_ROWS && qn_filter_entity(monitor->matcher->program.filter, store,
                                                     qn_entity_make(slot, record->generation), 0));
    return passes ? record->generation : 0;
}

static void settle(qn_monitor *monitor, uint32_t slot, bool afresh) {
    slot_state *was = &monitor->slots.items[slot];
    uint32_t generation = test(monitor, slot);
    // A restore can bring a despawned entity back with its handle, and that begins a new stay.
    bool stays = generation == was->generation && (monitor->flags.items[slot] & DIED) == 0;
    if (!stays && was->generation != 0) {
        monitor->left.items[monitor->left.count++] = qn_entity_make(slot, was->generation);
    }
    if (generation != 0 && (!stays || afresh)) {
        monitor->entered.items[monitor->entered.count++] = qn_entity_make(slot, generation);
        if (!stays) {
            // Zero stands for no stay, so the count skips it when it wraps around.
            was->stays = QN_MAX(was->stays + 1, 1);
        }
    }
    was->generation = generation;
    monitor->flags.items[slot] = 0;
}

qn_status qn_monitor_poll(qn_monitor *monitor, bool afresh, qn_turnover *turnover) {
    *turnover = (qn_turnover){0};
    if (monitor == NULL) {
        return QN_ERROR_INVALID;
    }
    qn_matcher *m = monitor->matcher;
    const qn_world *world = &m->core->root;
    if (qn_need_stepping_thread(world, "poll a monitor") != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_world_flush(world);
    if (m->core->lifetime.destroyed) {
        return qn_fail(world, QN_ERROR_STATE, "the world has been destroyed");
    }
    if (m->core->observers.deliveries > 0) {
        return qn_fail(world, QN_ERROR_STATE, "cannot poll a monitor in an observer");
    }
    if (!drain_log(monitor)) {
        return qn_fail_memory(world);
    }
    if (!qn_matcher_refresh(m, world) || (monitor->serial != m->serial && !list_inputs(monitor))) {
        return qn_failure(world);
    }
    monitor->doubts_all |= afresh;
    gather_doubts(monitor);
    if (!qn_reserve(qn_heap_of(world), &monitor->left, monitor->doubted.count) ||
        !qn_reserve(qn_heap_of(world), &monitor->entered, monitor->doubted.count)) {
        return qn_fail_memory(world);
    }
    if (monitor->doubted.count > 0 && !qn_matcher_resolve(m, world)) {
        return qn_failure(world);
    }
    monitor->left.count = 0;
    monitor->entered.count = 0;
    for (uint32_t i = 0; i < monitor->doubted.count; i++) {
        settle(monitor, monitor->doubted.items[i], afresh);
    }
    monitor->doubted.count = 0;
    monitor->spreading.count = 0;
    *turnover = (qn_turnover){monitor->left.items, monitor->left.count, monitor->entered.items,
                              monitor->entered.count};
    return QN_OK;
}

QN_INLINE bool passed(const qn_monitor *monitor, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    return slot < monitor->slots.count && qn_entity_generation(entity) != 0 &&
           monitor->slots.items[slot].generation == qn_entity_generation(entity);
}

uint64_t qn_monitor_stay(const qn_monitor *monitor, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    return monitor != NULL && passed(monitor, entity)
               ? qn_pair(monitor->slots.items[slot].stays, slot)
               : 0;
}

size_t qn_monitor_leading(const qn_monitor *monitor, const qn_entity *entities, size_t count) {
    size_t found = 0;
    while (monitor != NULL && found < count && passed(monitor, entities[found])) {
        found++;
    }
    return found;
}

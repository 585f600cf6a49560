#include "state/selection/links.h"

#include "state/selection/references.h"
#include "state/wire/id_map.h"

typedef struct list {
    qn_entity entity;
    bool of_sources;
} list;

typedef struct pass {
    qn_selection *selection;
    size_t item;
    const qn_component_info *info;
    QN_VECTOR(qn_log_entry) made; // the log's entries for new links
    qn_id_map newest; // by the slots of a link: its last entry's number, or else any if reported
    QN_VECTOR(list) lists; // to be looked at
    qn_id_map listed;
} pass;

static bool is_selected(const pass *p, qn_entity entity) {
    return qn_selection_id(p->selection, entity) != 0;
}

static uint64_t key_of(qn_entity source, qn_entity target) {
    return qn_pair(qn_entity_slot(source), qn_entity_slot(target));
}

static bool report(const pass *p, qn_entity source, qn_entity target, const void *data) {
    const qn_selection_visitor *visitor = p->selection->visitor;
    return visitor->on_link(p->item, source, target, data, visitor->context);
}

static qn_walk walk(const pass *p, qn_entity entity, bool of_sources) {
    return (of_sources ? qn_sources_id : qn_targets_id)(p->selection->world, entity,
                                                        p->info->component);
}

static bool add_list(pass *p, qn_entity entity, bool of_sources) {
    uint64_t key = qn_pair(of_sources, qn_entity_slot(entity));
    if (!is_selected(p, entity) || qn_id_map_get(&p->listed, key) != 0) {
        return true;
    }
    const qn_world *world = p->selection->world;
    return qn_id_map_put(world, &p->listed, key, 1) &&
           qn_vector_push(world, &p->lists, (list){entity, of_sources});
}

static bool read_entry(pass *p, const qn_log_entry *entry) {
    if (entry->kind == QN_LOG_REORDER) {
        return add_list(p, entry->entity, true);
    }
    if (entry->kind == QN_LOG_UNLINK) {
        return report(p, entry->entity, entry->target, NULL);
    }
    if (!is_selected(p, entry->entity) || !is_selected(p, entry->target)) {
        return true;
    }
    const qn_world *world = p->selection->world;
    return qn_vector_push(world, &p->made, *entry) &&
           qn_id_map_put(world, &p->newest, key_of(entry->entity, entry->target), p->made.count);
}

// Reports the links that were cut, and notes those that were made.
static bool read_log(pass *p) {
    qn_log *log = qn_readers_of(p->selection, p->item)->log;
    for (qn_log_entry entry; qn_log_next(log, &entry);) {
        // A fresh start finds all links at the entities that enter, and only empties the log.
        if (!p->selection->afresh && !read_entry(p, &entry)) {
            return false;
        }
    }
    return true;
}

static bool report_list_gone(const pass *p, qn_entity entity, bool of_sources) {
    for (qn_walk other = walk(p, entity, of_sources); qn_walk_next(&other);) {
        qn_entity source = of_sources ? other.entity : entity;
        qn_entity target = of_sources ? entity : other.entity;
        if (!report(p, source, target, NULL)) {
            return false;
        }
    }
    return true;
}

// An entity that has left but lives still has its links, so the log has nothing of them.
static bool report_left(const pass *p) {
    const qn_turnover *turnover = &p->selection->turnover;
    for (size_t i = 0; i < turnover->left_count; i++) {
        qn_entity entity = turnover->left[i];
        if (!qn_alive(p->selection->world, entity)) {
            continue;
        }
        if (!report_list_gone(p, entity, true) || !report_list_gone(p, entity, false)) {
            return false;
        }
    }
    return true;
}

static bool report_made(const pass *p) {
    for (size_t i = 0; i < p->made.count; i++) {
        const qn_log_entry *entry = &p->made.items[i];
        // Of a link that was made several times, the last time gives its place in the order.
        if (qn_id_map_get(&p->newest, key_of(entry->entity, entry->target)) != i + 1) {
            continue;
        }
        const void *data = qn_get_link_id(p->selection->world, entry->entity, p->info->component,
                                          entry->target, p->info->type->size);
        if (data != NULL && !report(p, entry->entity, entry->target, data)) {
            return false;
        }
    }
    return true;
}

// An old link may belong anywhere in its two lists, so both are looked at afterwards.
static bool report_list_entered(pass *p, qn_entity entity, bool of_sources) {
    for (qn_walk other = walk(p, entity, of_sources); qn_walk_next(&other);) {
        qn_entity source = of_sources ? other.entity : entity;
        qn_entity target = of_sources ? entity : other.entity;
        uint64_t key = key_of(source, target);
        if (!is_selected(p, other.entity) || qn_id_map_get(&p->newest, key) != 0) {
            continue;
        }
        if (!qn_id_map_put(p->selection->world, &p->newest, key, 1) ||
            !report(p, source, target, other.data)) {
            return false;
        }
        if (!add_list(p, source, false) || !add_list(p, target, true)) {
            return false;
        }
    }
    return true;
}

static bool report_entered(pass *p, bool of_sources) {
    const qn_turnover *turnover = &p->selection->turnover;
    for (size_t i = 0; i < turnover->entered_count; i++) {
        if (!report_list_entered(p, turnover->entered[i], of_sources)) {
            return false;
        }
    }
    return true;
}

static bool add_changed_lists(pass *p) {
    qn_iter it = qn_query_iter(qn_readers_of(p->selection, p->item)->changes);
    while (qn_next(&it)) {
        for (size_t row = 0; row < it.count; row++) {
            if (!add_list(p, it.entities[row], false)) {
                return false;
            }
        }
    }
    return it.status == QN_OK;
}

static bool add_woken_lists(pass *p) {
    const qn_waiting *waiting = &p->selection->waiting;
    for (size_t i = 0; i < waiting->woken.count; i++) {
        qn_referrer woken = waiting->woken.items[i];
        if (woken.part == p->item && !add_list(p, woken.entity, false)) {
            return false;
        }
    }
    return true;
}

// The data of all of an entity's links count as one value.
static bool renew_references(const pass *p, qn_entity source) {
    qn_referrer referrer = {source, (uint32_t)p->item};
    qn_referrers_forget(p->selection->waiting.referrers, referrer);
    for (qn_walk target = walk(p, source, false); qn_walk_next(&target);) {
        if (!qn_selection_note_references(p->selection, referrer, target.data)) {
            return false;
        }
    }
    return true;
}

static bool report_lists(const pass *p) {
    const qn_selection_visitor *visitor = p->selection->visitor;
    bool refers = p->selection->schema->parts[p->item].wire.refers;
    for (size_t i = 0; i < p->lists.count; i++) {
        list due = p->lists.items[i];
        if (refers && !due.of_sources && !renew_references(p, due.entity)) {
            return false;
        }
        if (!visitor->on_list(p->item, due.entity, due.of_sources, visitor->context)) {
            return false;
        }
    }
    return true;
}

static bool report_all(pass *p) {
    if (!read_log(p) || !report_left(p)) {
        return false;
    }
    if (!report_made(p) || !report_entered(p, true) || !report_entered(p, false)) {
        return false;
    }
    return add_changed_lists(p) && add_woken_lists(p) && report_lists(p);
}

bool qn_selection_visit_links(qn_selection *selection, size_t item) {
    const qn_world *world = selection->world;
    pass p = {.selection = selection, .item = item, .info = selection->schema->parts[item].info};
    bool is_reported = report_all(&p);
    qn_vector_free(world, &p.made);
    qn_vector_free(world, &p.lists);
    qn_id_map_free(world, &p.newest);
    qn_id_map_free(world, &p.listed);
    return is_reported;
}

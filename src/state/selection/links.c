#include "state/selection/links.h"

#include "state/selection/references.h"

typedef struct list {
    qn_entity entity;
    bool of_sources;
} list;

typedef struct pass {
    qn_selection *selection;
    size_t part;
    const qn_component_info *info;
    qn_buffer made;   // the log's entries for new links
    qn_id_map newest; // by the slots of a link: its last entry's number, or else any if reported
    qn_buffer lists;  // to be looked at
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
    return visitor->on_link(p->part, source, target, data, visitor->context);
}

static qn_walk walk(const pass *p, qn_entity entity, bool of_sources) {
    return (of_sources ? qn_sources_id : qn_targets_id)(p->selection->world, entity,
                                                        p->info->component);
}

static bool add_list(pass *p, qn_entity entity, bool of_sources) {
    uint64_t key = qn_pair(of_sources, qn_entity_slot(entity));
    return !is_selected(p, entity) || qn_wire_recall(&p->listed, key) != 0 ||
           (qn_wire_remember(p->selection->world, &p->listed, key, 1) &&
            qn_put(&p->lists, &(list){entity, of_sources}, sizeof(list)));
}

static bool read_entry(pass *p, const qn_log_entry *entry) {
    if (entry->kind == QN_LOG_REORDER) {
        return add_list(p, entry->entity, true);
    }
    if (entry->kind == QN_LOG_UNLINK) {
        return report(p, entry->entity, entry->target, NULL);
    }
    return !is_selected(p, entry->entity) || !is_selected(p, entry->target) ||
           (qn_put(&p->made, entry, sizeof *entry) &&
            qn_wire_remember(p->selection->world, &p->newest, key_of(entry->entity, entry->target),
                             (uint32_t)QN_COUNT_IN(&p->made, qn_log_entry)));
}

static bool report_left(const pass *p, qn_entity entity, bool of_sources) {
    for (qn_walk other = walk(p, entity, of_sources); qn_walk_next(&other);) {
        if (!report(p, of_sources ? other.entity : entity, of_sources ? entity : other.entity,
                    NULL)) {
            return false;
        }
    }
    return true;
}

static bool report_gone(pass *p) {
    const qn_selection *selection = p->selection;
    bool done = true;
    for (qn_log_entry entry; done && qn_log_next(qn_readers_of(selection, p->part)->log, &entry);) {
        done = selection->afresh || read_entry(p, &entry);
    }
    for (size_t i = 0; done && i < selection->turnover.left_count; i++) {
        qn_entity entity = selection->turnover.left[i];
        done = !qn_alive(selection->world, entity) ||
               (report_left(p, entity, true) && report_left(p, entity, false));
    }
    return done;
}

static bool report_made(const pass *p) {
    for (size_t i = 0; i < QN_COUNT_IN(&p->made, qn_log_entry); i++) {
        const qn_log_entry *entry = &QN_ITEMS_OF(&p->made, qn_log_entry)[i];
        const void *data =
            qn_wire_recall(&p->newest, key_of(entry->entity, entry->target)) == i + 1
                ? qn_get_link_id(p->selection->world, entry->entity, p->info->component,
                                 entry->target, p->info->type->size)
                : NULL;
        if (data != NULL && !report(p, entry->entity, entry->target, data)) {
            return false;
        }
    }
    return true;
}

static bool report_entered(pass *p, qn_entity entity, bool of_sources) {
    for (qn_walk other = walk(p, entity, of_sources); qn_walk_next(&other);) {
        qn_entity source = of_sources ? other.entity : entity;
        qn_entity target = of_sources ? entity : other.entity;
        uint64_t key = key_of(source, target);
        if (is_selected(p, other.entity) && qn_wire_recall(&p->newest, key) == 0 &&
            !(qn_wire_remember(p->selection->world, &p->newest, key, 1) &&
              report(p, source, target, other.data) && add_list(p, source, false) &&
              add_list(p, target, true))) {
            return false;
        }
    }
    return true;
}

static bool add_changed_lists(pass *p) {
    const qn_selection *selection = p->selection;
    bool done = true;
    qn_iter it = qn_query_iter(qn_readers_of(selection, p->part)->changes);
    while (done && qn_next(&it)) {
        for (size_t row = 0; done && row < it.count; row++) {
            done = add_list(p, it.entities[row], false);
        }
    }
    for (size_t i = 0; done && i < QN_COUNT_IN(&selection->revisits, qn_referrer); i++) {
        qn_referrer referrer = QN_ITEMS_OF(&selection->revisits, qn_referrer)[i];
        done = referrer.part != p->part || add_list(p, referrer.entity, false);
    }
    return done && it.status == QN_OK;
}

static bool report_list(const pass *p, list due) {
    qn_selection *selection = p->selection;
    if (!due.of_sources && selection->schema->parts[p->part].wire.refers) {
        qn_referrer referrer = {due.entity, (uint32_t)p->part};
        qn_referrers_forget(selection->referrers, referrer);
        for (qn_walk target = walk(p, due.entity, false); qn_walk_next(&target);) {
            if (!qn_selection_note_references(selection, referrer, target.data)) {
                return false;
            }
        }
    }
    return selection->visitor->on_list(p->part, due.entity, due.of_sources,
                                       selection->visitor->context);
}

bool qn_selection_visit_links(qn_selection *selection, size_t part) {
    const qn_world *world = selection->world;
    const qn_turnover *turnover = &selection->turnover;
    pass p = {.selection = selection,
              .part = part,
              .info = selection->schema->parts[part].info,
              .made.world = world,
              .lists.world = world};
    bool done = report_gone(&p) && report_made(&p);
    for (size_t i = 0; done && i < turnover->entered_count; i++) {
        done = report_entered(&p, turnover->entered[i], true);
    }
    for (size_t i = 0; done && i < turnover->entered_count; i++) {
        done = report_entered(&p, turnover->entered[i], false);
    }
    done = done && add_changed_lists(&p);
    for (size_t i = 0; done && i < QN_COUNT_IN(&p.lists, list); i++) {
        done = report_list(&p, QN_ITEMS_OF(&p.lists, list)[i]);
    }
    qn_buffer_free(&p.made);
    qn_buffer_free(&p.lists);
    qn_id_map_free(world, &p.newest);
    qn_id_map_free(world, &p.listed);
    return done;
}

#include "world/observer.h"

// A chain that branches would fill the memory long before it reached `max_reactions`. So from this
// depth on its reactions are counted too, and it may have so many for each step that it is allowed.
enum {
    DEEP = 32,
    REACTIONS_PER_STEP = 100
};

typedef struct qn_observer {
    qn_observer_desc desc; // owns its name
    qn_info *info;
    bool enabled;
    bool retired; // removed, but perhaps still running
} qn_observer;

static void free_observer(qn_core *core, qn_observer *observer) {
    if (observer->desc.release != NULL) {
        observer->desc.release(observer->desc.context);
    }
    qn_heap_free(&core->store.heap, observer->desc.name);
    qn_heap_free(&core->store.heap, observer);
}

// A component's list follows the order of the world's.
static void relist(qn_core *core, qn_info *info) {
    info->observers.count = 0;
    info->observed = 0;
    for (uint32_t i = 0; i < core->observers.count; i++) {
        qn_observer *observer = core->observers.items[i];
        if (observer->info == info && observer->enabled && !observer->retired) {
            info->observers.items[info->observers.count++] = observer;
            info->observed |= QN_FLAG_OBSERVED(observer->desc.on);
        }
    }
    qn_store_refresh_info(&core->store, info);
}

// Brings the lists up to date, unless one of them is being walked.
static void tidy(qn_core *core, qn_info *changed) {
    if (core->notices > 0) {
        core->observers_stale = true;
        return;
    }
    for (uint32_t i = 0; core->observers_stale && i < core->store.infos.count; i++) {
        if (core->store.infos.items[i]->observers.capacity > 0) {
            relist(core, core->store.infos.items[i]);
        }
    }
    core->observers_stale = false;
    if (changed != NULL) {
        relist(core, changed);
    }
    for (uint32_t i = 0; i < core->observers.count;) {
        qn_observer *observer = core->observers.items[i];
        if (observer->retired) {
            relist(core, observer->info);
            qn_erase(&core->observers, i);
            free_observer(core, observer);
        } else {
            i++;
        }
    }
}

// Judges the chain that an observer has just made longer by the commands after `last`. A queue may
// start one from each of its commands, so once one has run away the others get less rope.
static void judge_chain(qn_core *core, const qn_observer *observer, const qn_command *last) {
    uint32_t depth = core->queue.depth;
    const qn_command *command = last == NULL ? core->queue.first : last->next;
    for (; depth >= DEEP && command != NULL; command = command->next) {
        core->deep_reactions++;
    }
    if (depth <= core->max_reactions && core->drains < QN_MOST_NESTED_CALLS &&
        core->deep_reactions <= (uint64_t)REACTIONS_PER_STEP * core->max_reactions &&
        (depth < DEEP || !core->ran_away)) {
        return;
    }
    core->runaway = true;
    core->ran_away = true;
    qn_fail(&core->root, QN_ERROR_CYCLE,
            "the observer '%s' of %s is in a runaway chain of reactions, cut off %u deep",
            observer->desc.name != NULL ? observer->desc.name : "(unnamed)", observer->info->name,
            (unsigned)depth);
}

void qn_notify_observers(qn_core *core, qn_event_kind kind, const qn_info *info, qn_entity entity,
                         qn_entity target, const void *value) {
    const qn_event event = {&core->root, kind, info->about.component, entity, target, value};
    uint32_t deferrals = core->deferrals;
    core->deferrals = 0;
    // What a direct call sets off is one chain, just as what a queued one does.
    uint32_t depth = core->queue.depth;
    core->queue.depth = QN_MAX(depth, 1);
    core->notices++;
    for (uint32_t i = 0; i < info->observers.count; i++) {
        const qn_observer *observer = info->observers.items[i];
        const qn_observer_desc *desc = &observer->desc;
        if (desc->on != kind || (desc->entity != 0 && desc->entity != entity) ||
            observer->retired || !observer->enabled) {
            continue;
        }
        const qn_command *last = core->queue.last;
        desc->callback(&event, desc->context);
        if (core->queue.last != last && !core->runaway) {
            judge_chain(core, observer, last);
        }
    }
    core->queue.depth = depth;
    // An observer's qn_defer_begin does not outlast it.
    core->depth -= core->deferrals;
    core->deferrals = deferrals;
    core->notices--;
    if (QN_UNLIKELY(core->observers_stale)) {
        tidy(core, NULL);
    }
}

static uint32_t find(const qn_core *core, const char *name) {
    for (uint32_t i = 0; name != NULL && i < core->observers.count; i++) {
        const qn_observer *observer = core->observers.items[i];
        if (!observer->retired && observer->desc.name != NULL &&
            strcmp(observer->desc.name, name) == 0) {
            return i;
        }
    }
    return QN_NO_INDEX;
}

const qn_observer_desc *qn_observer_find(const qn_world *world, const char *name) {
    uint32_t place = find(world->core_, name);
    return place != QN_NO_INDEX ? &world->core_->observers.items[place]->desc : NULL;
}

static qn_info *check_desc(const qn_world *world, const qn_observer_desc *desc) {
    if (desc == NULL || desc->callback == NULL || desc->on < QN_ON_ADD || desc->on > QN_ON_EMIT) {
        qn_fail(world, QN_ERROR_INVALID, "an observer needs a `callback`, and an event in `on`");
        return NULL;
    }
    if (desc->on == QN_ON_SET) {
        return qn_need_registered(world, desc->component);
    }
    bool of_links = desc->on == QN_ON_LINK || desc->on == QN_ON_UNLINK;
    return qn_need_info(world, desc->component, QN_ANY_SIZE, of_links);
}

qn_status qn_observer_add(qn_world *world, const qn_observer_desc *desc) {
    qn_core *core = world->core_;
    const qn_heap *heap = qn_heap_of(world);
    if (qn_need_stepping_thread(world, "add an observer") != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_info *info = check_desc(world, desc);
    if (info == NULL) {
        return qn_failure(world);
    }
    size_t of_component = 1;
    for (uint32_t i = 0; i < core->observers.count; i++) {
        of_component += core->observers.items[i]->info == info;
    }
    qn_observer *observer = NULL;
    const char *name = desc->name == NULL ? NULL : qn_heap_string(heap, desc->name);
    if ((name != NULL || desc->name == NULL) && qn_reserve(heap, &info->observers, of_component) &&
        qn_reserve(heap, &core->observers, core->observers.count + 1)) {
        observer = qn_heap_zeroed(heap, 1, sizeof *observer);
    }
    if (observer == NULL) {
        qn_heap_free(heap, name);
        return qn_fail_memory(world);
    }
    *observer = (qn_observer){.desc = *desc, .info = info, .enabled = true};
    observer->desc.name = name;
    uint32_t place = find(core, name);
    qn_observer **items = core->observers.items;
    items[core->observers.count] = observer;
    if (place != QN_NO_INDEX) {
        items[place]->retired = true;
        items[core->observers.count] = items[place];
        items[place] = observer;
    }
    core->observers.count++;
    tidy(core, info);
    return QN_OK;
}

static qn_status update(qn_world *world, const char *name, bool enabled, bool retired) {
    qn_core *core = world->core_;
    if (qn_need_stepping_thread(world, "change an observer") != QN_OK) {
        return QN_ERROR_STATE;
    }
    name = name == NULL ? "" : name;
    uint32_t place = find(core, name);
    if (place == QN_NO_INDEX) {
        qn_suggestion suggestion = {.wanted = name, .length = strlen(name)};
        for (uint32_t i = 0; i < core->observers.count; i++) {
            if (core->observers.items[i]->desc.name != NULL && !core->observers.items[i]->retired) {
                qn_suggestion_offer(&suggestion, core->observers.items[i]->desc.name);
            }
        }
        qn_error_unknown(qn_error_of(world), "observer", &suggestion);
        return qn_report(world);
    }
    qn_observer *observer = core->observers.items[place];
    observer->enabled = enabled;
    observer->retired = retired;
    tidy(core, observer->info);
    return QN_OK;
}

qn_status qn_observer_remove(qn_world *world, const char *name) {
    return update(world, name, false, true);
}

qn_status qn_observer_enable(qn_world *world, const char *name, bool enabled) {
    return update(world, name, enabled, false);
}

void qn_observers_free(qn_core *core) {
    // A `release` may remove other observers, so each leaves the list before it is freed.
    while (core->observers.count > 0) {
        free_observer(core, core->observers.items[--core->observers.count]);
    }
    qn_heap_free(&core->store.heap, core->observers.items);
    core->observers.items = NULL;
    core->observers.capacity = 0;
}

static qn_status run_emit(qn_core *core, qn_command *command) {
    qn_item *item = command->items;
    if (item->value == NULL && !qn_item_fill(&core->store.heap, &core->scratch, item, NULL)) {
        return qn_fail_memory(&core->root);
    }
    qn_notify_observers(core, QN_ON_EMIT, item->info, command->entity, 0, item->value);
    qn_items_drop(&core->store.heap, item, 1, true);
    return QN_OK;
}

qn_status qn_emit_id(qn_world *world, qn_entity entity, qn_component event, size_t size,
                     const void *payload) {
    qn_info *info = qn_need_component(world, event, size);
    if (info == NULL) {
        return qn_failure(world);
    }
    qn_item_command *c = entity == 0 ? qn_command_begin(world, sizeof *c, run_emit)
                                     : qn_command_begin_on(world, entity, sizeof *c, run_emit);
    if (c == NULL || !qn_command_give_item(world, c, info, payload)) {
        return qn_failure(world);
    }
    return qn_command_submit(world, &c->command);
}

#include "world/observer/observer_list.h"

#include "base/map.h"
#include "base/text.h"
#include "world/module_calls.h"
#include "world/shard/shard.h"

static qn_observer **name_chain(const qn_observers *all, const char *name) {
    uint32_t hash = qn_map_hash(qn_hash_text(name, strlen(name)));
    return &all->by_name.items[hash % all->by_name.count];
}

static qn_observer *find(const qn_observers *all, const char *name) {
    if (name == NULL || all->by_name.count == 0) {
        return NULL;
    }
    qn_observer *observer = *name_chain(all, name);
    while (observer != NULL &&
           (!qn_observer_is_present(observer) || strcmp(observer->desc.name, name) != 0)) {
        observer = observer->next_named;
    }
    return observer;
}

static void enter_name(const qn_observers *all, qn_observer *observer) {
    if (observer->desc.name != NULL && !observer->retired) {
        qn_observer **chain = name_chain(all, observer->desc.name);
        observer->next_named = *chain;
        *chain = observer;
    }
}

static void drop_name(const qn_observers *all, const qn_observer *observer) {
    if (observer->desc.name == NULL) {
        return;
    }
    qn_observer **place = name_chain(all, observer->desc.name);
    while (*place != observer) {
        place = &(*place)->next_named;
    }
    *place = observer->next_named;
}

// Keeps the table of names as large as the number of observers.
static bool reserve_name(const qn_heap *heap, qn_observers *all) {
    if (all->count < all->by_name.count) {
        return true;
    }
    if (!qn_reserve(heap, &all->by_name, (size_t)all->count + 1)) {
        return false;
    }
    all->by_name.count = all->by_name.capacity;
    memset((void *)all->by_name.items, 0, all->by_name.count * sizeof(void *));
    for (qn_observer *observer = all->newest; observer != NULL; observer = observer->older) {
        enter_name(all, observer);
    }
    return true;
}

static qn_listeners *listeners_of(const qn_observer *observer) {
    return &observer->info->listeners[observer->desc.on];
}

// A component has the flag for an event while any listed observer hears it.
static void count_listener(qn_core *core, const qn_observer *observer, bool joins) {
    qn_listeners *listeners = listeners_of(observer);
    listeners->count = joins ? listeners->count + 1 : listeners->count - 1;
    qn_info *info = observer->info;
    if (observer->desc.wants_old) {
        info->old_listeners = joins ? info->old_listeners + 1 : info->old_listeners - 1;
    }
    uint32_t flag = QN_FLAG_OBSERVED(observer->desc.on);
    uint32_t observed = info->observed & ~(flag | QN_FLAG_KEEPS_OLD);
    observed |= listeners->count > 0 ? flag : 0;
    observed |= info->old_listeners > 0 ? QN_FLAG_KEEPS_OLD : 0;
    if (observed != info->observed) {
        info->observed = observed;
        qn_store_refresh_info(&core->store, info);
    }
}

// Only the first is looked at, so that this does not cost more for there being many. One that a
// module owns needs more than the shortcut does.
static void find_sole(qn_info *info, qn_event_kind kind) {
    qn_listeners *listeners = &info->listeners[kind];
    bool alone = listeners->count == 1 && listeners->first != NULL && listeners->first->counted &&
                 listeners->first->ownership.module == NULL;
    listeners->sole = alone ? listeners->first : NULL;
    if (kind == QN_ON_SET) {
        info->head.set_listener = alone ? &listeners->first->listener : NULL;
    }
}

// Where an observer of one entity is, or belongs, in its slot's chain.
static qn_observer **place_in_chain(const qn_core *core, const qn_observer *observer) {
    qn_observer **place = &core->observers.aimed.items[qn_entity_slot(observer->desc.entity)];
    while (*place != NULL && *place != observer && (*place)->order <= observer->order) {
        place = &(*place)->next;
    }
    return place;
}

// Makes two observers neighbours in a list. Null stands for its end.
static void join(qn_listeners *listeners, qn_observer *before, qn_observer *after) {
    if (before != NULL) {
        before->next = after;
    } else {
        listeners->first = after;
    }
    if (after != NULL) {
        after->previous = before;
    } else {
        listeners->last = before;
    }
}

static void list(qn_core *core, qn_observer *observer) {
    if (observer->desc.entity != 0) {
        qn_observer **place = place_in_chain(core, observer);
        observer->next = *place;
        *place = observer;
    } else {
        qn_listeners *listeners = listeners_of(observer);
        qn_observer *after = NULL;
        qn_observer *before = listeners->last;
        while (before != NULL && before->order >= observer->order) {
            after = before;
            before = before->previous;
        }
        join(listeners, before, observer);
        join(listeners, observer, after);
    }
    observer->listed = true;
}

static void unlist(qn_core *core, qn_observer *observer) {
    if (observer->desc.entity != 0) {
        *place_in_chain(core, observer) = observer->next;
    } else {
        join(listeners_of(observer), observer->previous, observer->next);
    }
    observer->listed = false;
}

static void free_observer(qn_core *core, qn_observer *observer) {
    qn_observers *all = &core->observers;
    assert(observer->retired && !observer->listed && !observer->counted);
    if (observer->newer != NULL) {
        observer->newer->older = observer->older;
    } else {
        all->newest = observer->older;
    }
    if (observer->older != NULL) {
        observer->older->newer = observer->newer;
    }
    all->count--;
    if (observer->desc.release != NULL) {
        observer->desc.release(observer->desc.context);
    }
    qn_module_let_go(core, observer->ownership.module);
    qn_heap_free(&core->store.heap, observer->desc.name);
    qn_heap_free(&core->store.heap, observer);
}

void qn_observers_tidy(qn_core *core) {
    qn_observers *all = &core->observers;
    // A `release` may add or remove observers, so each leaves `changed` before it is dealt with.
    while (core->observers.deliveries == 0 && all->changed != NULL) {
        qn_observer *observer = all->changed;
        all->changed = observer->next_changed;
        observer->is_changed = false;
        if (observer->enabled != observer->counted) {
            observer->counted = observer->enabled;
            count_listener(core, observer, observer->enabled);
        }
        if (!observer->retired && !observer->listed) {
            list(core, observer);
        } else if (observer->retired && observer->listed) {
            unlist(core, observer);
        }
        find_sole(observer->info, observer->desc.on);
        if (observer->retired) {
            free_observer(core, observer);
        }
    }
}

static void note_change(qn_observers *all, qn_observer *observer) {
    if (!observer->is_changed) {
        observer->is_changed = true;
        observer->next_changed = all->changed;
        all->changed = observer;
    }
}

static void retire(qn_observers *all, qn_observer *observer) {
    if (!observer->retired) {
        drop_name(all, observer);
        observer->retired = true;
        observer->enabled = false;
        note_change(all, observer);
    }
}

static void act_on_observer(qn_observers *all, qn_observer *observer, qn_sweep_action action) {
    if (action == QN_END_FOR_GOOD) {
        retire(all, observer);
    } else if (action == QN_SET_ASIDE) {
        observer->was_enabled = observer->enabled;
        observer->enabled = false;
        note_change(all, observer);
    } else if (action == QN_BRING_BACK) {
        observer->enabled = observer->was_enabled;
        note_change(all, observer);
    }
}

// While a module is being defined, this only sets it aside.
static void remove_observer(qn_core *core, qn_observer *observer) {
    qn_sweep_action action = qn_ownership_remove(&observer->ownership, qn_definition_depth(core));
    act_on_observer(&core->observers, observer, action);
}

void qn_observers_sweep(qn_core *core, const qn_sweep *sweep) {
    qn_observers *all = &core->observers;
    for (qn_observer *observer = all->newest; observer != NULL; observer = observer->older) {
        if (!observer->retired) {
            act_on_observer(all, observer, qn_ownership_sweep(&observer->ownership, sweep));
        }
    }
}

const qn_observer *qn_observer_named(const qn_core *core, const char *name) {
    return find(&core->observers, name);
}

void qn_observers_end_with(qn_core *core, qn_entity entity) {
    for (qn_observer *observer = qn_observers_aimed_at(core, entity); observer != NULL;
         observer = observer->next) {
        if (observer->desc.entity == entity) {
            retire(&core->observers, observer);
        }
    }
}

const qn_observer_desc *qn_observer_find(const qn_world *world, const char *name) {
    const qn_observer *observer = find(&world->core_->observers, name);
    return observer != NULL ? &observer->desc : NULL;
}

static bool may_have_old(const qn_world *world, const qn_observer_desc *desc, const qn_info *info) {
    if (desc->on != QN_ON_SET) {
        qn_fail(world, QN_ERROR_INVALID, "only an observer of sets can ask for the old value");
        return false;
    }
    if ((info->about.type->traits & QN_TRAIT_UNIQUE) != 0) {
        qn_fail(world, QN_ERROR_INVALID,
                "cannot keep the old values of %s, which has no `copy` hook", info->name);
        return false;
    }
    return true;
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

// Makes all the space that tidying will need.
static bool reserve(qn_core *core, const qn_observer *observer) {
    const qn_heap *heap = &core->store.heap;
    qn_observers *all = &core->observers;
    if (observer->desc.name != NULL && !reserve_name(heap, all)) {
        return false;
    }
    if (observer->desc.entity == 0) {
        return true;
    }
    size_t slots = (size_t)qn_entity_slot(observer->desc.entity) + 1;
    return observer->retired || (qn_reserve_zeroed(heap, &all->aimed, slots) &&
                                 qn_reserve_zeroed(heap, &core->store.slots.members, slots));
}

static qn_observer *create(qn_core *core, const qn_observer_desc *desc, qn_info *info) {
    const qn_heap *heap = &core->store.heap;
    qn_observer *observer = qn_heap_zeroed(heap, 1, sizeof *observer);
    if (observer == NULL) {
        return NULL;
    }
    // One whose entity is dead already ends at once.
    bool ended = desc->entity != 0 && qn_store_record(&core->store, desc->entity) == NULL &&
                 !qn_is_unborn(&core->store, desc->entity);
    *observer = (qn_observer){.desc = *desc, .info = info, .enabled = !ended, .retired = ended};
    observer->listener = (qn_listener_){
        .event = {.world = &core->root, .kind = desc->on, .component = info->about.component},
        .callback = desc->callback,
        .context = desc->context};
    observer->desc.name = desc->name != NULL ? qn_heap_string(heap, desc->name) : NULL;
    if ((desc->name != NULL && observer->desc.name == NULL) || !reserve(core, observer)) {
        qn_heap_free(heap, observer->desc.name);
        qn_heap_free(heap, observer);
        return NULL;
    }
    return observer;
}

// The observers of a module that is defined again take the old ones' places, one by one.
static uint64_t next_observer_order(qn_core *core) {
    qn_old_place *place = core->modules.definition != NULL ? core->modules.definition->place : NULL;
    if (place != NULL && place->orders_taken < place->observer_orders.count) {
        return place->observer_orders.items[place->orders_taken++];
    }
    return core->observers.added++;
}

qn_status qn_observer_add(qn_world *world, const qn_observer_desc *desc) {
    qn_core *core = world->core_;
    qn_observers *all = &core->observers;
    if (qn_need_stepping_thread(world, "add an observer") != QN_OK ||
        qn_ownership_check(world) != QN_OK) {
        return QN_ERROR_STATE;
    }
    if (core->lifetime.destroyed) {
        return qn_fail(world, QN_ERROR_STATE, "the world has been destroyed");
    }
    qn_info *info = check_desc(world, desc);
    if (info == NULL || (desc->wants_old && !may_have_old(world, desc, info))) {
        return qn_failure(world);
    }
    // In a shard, migration and ghosts would raise the other events too.
    if (desc->on != QN_ON_EMIT && qn_need_whole(world, "add an observer of changes") != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_observer *observer = create(core, desc, info);
    if (observer == NULL) {
        return qn_fail_memory(world);
    }
    observer->ownership = qn_ownership_claim(core);
    qn_observer *replaced = find(all, desc->name);
    if (replaced != NULL) {
        observer->order = replaced->order;
        remove_observer(core, replaced);
    } else {
        observer->order = next_observer_order(core);
    }
    observer->older = all->newest;
    if (all->newest != NULL) {
        all->newest->newer = observer;
    }
    all->newest = observer;
    all->count++;
    enter_name(all, observer);
    if (desc->entity != 0 && !observer->retired) {
        // It joins the chain now, so that it ends with an entity that this very call despawns. Any
        // member bit keeps that despawn off its shortcut.
        list(core, observer);
        core->store.slots.members.items[qn_entity_slot(desc->entity)] |= 1;
    }
    note_change(all, observer);
    qn_observers_tidy(core);
    return QN_OK;
}

// Null after reporting why.
static qn_observer *need_observer(const qn_world *world, const char *name) {
    const qn_observers *all = &world->core_->observers;
    if (qn_need_stepping_thread(world, "change an observer") != QN_OK) {
        return NULL;
    }
    name = name == NULL ? "" : name;
    qn_observer *found = find(all, name);
    if (found == NULL) {
        qn_suggestion suggestion = {.wanted = name, .length = strlen(name)};
        for (const qn_observer *other = all->newest; other != NULL; other = other->older) {
            if (other->desc.name != NULL && qn_observer_is_present(other)) {
                qn_suggestion_offer(&suggestion, other->desc.name);
            }
        }
        qn_error_unknown(qn_error_of(world), "observer", &suggestion);
        qn_report(world);
    }
    return found;
}

qn_status qn_observer_remove(qn_world *world, const char *name) {
    qn_observer *observer = need_observer(world, name);
    if (observer == NULL) {
        return qn_failure(world);
    }
    remove_observer(world->core_, observer);
    qn_observers_tidy(world->core_);
    return QN_OK;
}

qn_status qn_observer_enable(qn_world *world, const char *name, bool enabled) {
    qn_observer *observer = need_observer(world, name);
    if (observer == NULL) {
        return qn_failure(world);
    }
    observer->enabled = enabled;
    note_change(&world->core_->observers, observer);
    qn_observers_tidy(world->core_);
    return QN_OK;
}

void qn_observers_free(qn_core *core) {
    qn_observers *all = &core->observers;
    qn_observers_tidy(core);
    // The newest go first, so that an observer outlasts all that were added after it.
    while (all->newest != NULL) {
        retire(all, all->newest);
        qn_observers_tidy(core);
    }
    qn_heap_free(&core->store.heap, (void *)all->aimed.items);
    qn_heap_free(&core->store.heap, (void *)all->by_name.items);
    *all = (qn_observers){0};
}

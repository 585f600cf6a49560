#include "history/replay/replay_entities.h"

#include "base/sort.h"
#include "history/follower.h"

static bool revive(qn_replay *replay, const qn_fact *fact) {
    const qn_heap *heap = &replay->core->store.heap;
    const qn_info *resource = qn_fact_info(&replay->core->store, fact);
    if (resource != NULL && qn_replay_handle(replay, resource->resource) != 0) {
        qn_fail(&replay->core->root, QN_ERROR_CONFLICT,
                "the resource %s has been given another entity since", resource->name);
        return qn_replay_leave_out(replay);
    }
    if (!qn_handle_map_reserve(heap, &replay->revived, 1)) {
        return qn_replay_out_of_memory(replay);
    }
    qn_entity successor = qn_edit_spawn(&replay->edit);
    if (successor != 0) {
        qn_handle_pair pair = {fact->entity, successor, replay->core->undo.clock + 1};
        qn_handle_map_put(&replay->revived, pair);
    }
    return successor != 0;
}

// An undo goes backwards. So children go before their parents, and come after them, in both
// directions, and an entity finds its old slot if play has left that free.
static const qn_fact *fact_in_turn(const qn_replay *replay, uint32_t turn) {
    return &replay->facts[replay->to == QN_AFTER ? turn : replay->fact_count - 1 - turn];
}

static bool is_to_go(const qn_replay *replay, const qn_fact *fact) {
    return fact->kind == QN_FACT_LIFE && !qn_replay_to(replay, fact)->present &&
           qn_store_record(&replay->core->store, fact->entity) != NULL;
}

static bool lies_below(const qn_world *world, qn_entity entity, qn_entity ancestor) {
    while (entity != 0 && entity != ancestor) {
        entity = qn_target(world, entity, ChildOf);
    }
    return entity != 0;
}

// `known` has the entities that the facts are about, once it is first needed.
static bool despawn_late_parts(qn_replay *replay, qn_entity whole, qn_map *known) {
    const qn_world *world = &replay->core->root;
    const qn_history_follower *follower = replay->core->undo.stack->follower;
    qn_entity part = 0;
    uint32_t count = 0;
    while (follower->part_at(world, whole, count, &part)) {
        count++;
    }
    if (count > 0 && known->count == 0) {
        if (!qn_map_reserve(qn_heap_of(world), known, replay->fact_count)) {
            return qn_replay_out_of_memory(replay);
        }
        for (uint32_t i = 0; i < replay->fact_count; i++) {
            qn_map_put(known, replay->facts[i].entity, 0);
        }
    }
    while (count > 0) {
        follower->part_at(world, whole, --count, &part);
        const bool goes = qn_map_get(known, part) == QN_NO_INDEX &&
                          qn_replay_handle(replay, part) != 0 && lies_below(world, part, whole);
        if (goes && qn_edit_despawn(&replay->edit, part) != QN_OK) {
            return false;
        }
    }
    return true;
}

// This comes first, while the links still show what is below what.
static bool despawn_all_late_parts(qn_replay *replay) {
    qn_map known = {0};
    bool despawned = true;
    for (uint32_t i = 0; i < replay->fact_count; i++) {
        if (despawned && is_to_go(replay, &replay->facts[i])) {
            despawned = despawn_late_parts(replay, replay->facts[i].entity, &known);
        }
    }
    qn_map_free(&replay->core->store.heap, &known);
    return despawned;
}

// Only the edit's own entities go, and their parts. What play has put below them stays, and loses
// its link.
bool qn_replay_lives(qn_replay *replay) {
    const qn_store *store = &replay->core->store;
    if (replay->core->undo.stack->follower != NULL && !despawn_all_late_parts(replay)) {
        return false;
    }
    for (uint32_t turn = 0; turn < replay->fact_count; turn++) {
        const qn_fact *fact = fact_in_turn(replay, turn);
        if (is_to_go(replay, fact) && qn_edit_despawn(&replay->edit, fact->entity) != QN_OK) {
            return false;
        }
    }
    for (uint32_t turn = 0; turn < replay->fact_count; turn++) {
        const qn_fact *fact = fact_in_turn(replay, turn);
        bool comes = fact->kind == QN_FACT_LIFE && qn_replay_to(replay, fact)->present &&
                     qn_store_record(store, fact->entity) == NULL;
        if (comes && !revive(replay, fact)) {
            return false;
        }
    }
    return true;
}

// What the edit is told of one entity.
typedef struct entity_patch {
    qn_entity entity;
    bool revived;
    qn_component resource;
    QN_VECTOR(qn_value) values;
    QN_VECTOR(qn_component) removed;
} entity_patch;

static bool patch_component(qn_replay *replay, entity_patch *patch, const qn_fact *fact) {
    const qn_store *store = &replay->core->store;
    const qn_info *info = qn_fact_info(store, fact);
    const qn_fact_state live = qn_fact_read(store, fact);
    if (!qn_replay_to(replay, fact)->present) {
        if (live.present && !qn_push(&store->heap, &patch->removed, info->about.component)) {
            return qn_replay_out_of_memory(replay);
        }
        return true;
    }
    if (!live.present && !patch->revived && qn_replay_from(replay, fact)->present) {
        qn_fail(&replay->core->root, QN_ERROR_NOT_FOUND, "%s has been removed from %s since",
                info->name, qn_mention_of(&replay->core->root, fact->entity).text);
        return qn_replay_leave_out(replay);
    }
    qn_value value = {info->about.component, info->size, NULL};
    bool left_out = false;
    if (!qn_replay_make_value(replay, fact, live.value, &value.data, &left_out)) {
        return false;
    }
    if (left_out || (live.present && value.data == NULL)) {
        return true;
    }
    return qn_push(&store->heap, &patch->values, value) || qn_replay_out_of_memory(replay);
}

static bool will_have(const qn_replay *replay, const entity_patch *patch, const qn_info *info) {
    for (uint32_t i = 0; i < patch->values.count; i++) {
        if (patch->values.items[i].component.id == info->id) {
            return true;
        }
    }
    for (uint32_t i = 0; i < patch->removed.count; i++) {
        if (patch->removed.items[i].id == info->id) {
            return false;
        }
    }
    return !patch->revived && qn_value_of(&replay->core->store, info, patch->entity) != NULL;
}

// The tag that switches a component off must not come without the component.
static bool check_off_tags(qn_replay *replay, entity_patch *patch) {
    const qn_world *world = &replay->core->root;
    for (uint32_t i = patch->values.count; i-- > 0;) {
        const qn_info *tag = qn_store_info(qn_store_of(world), patch->values.items[i].component);
        if (tag->off_tag_of == NULL || will_have(replay, patch, tag->off_tag_of)) {
            continue;
        }
        qn_fail(world, QN_ERROR_NOT_FOUND, "%s has been removed from %s since",
                tag->off_tag_of->name, qn_mention_of(world, patch->entity).text);
        if (!qn_replay_leave_out(replay)) {
            return false;
        }
        qn_erase(&patch->values, i);
    }
    return true;
}

// For the facts of an entity that will be dead. That is as it should be if its life is among them.
static bool pass_over_entity(qn_replay *replay, const qn_fact *const *facts, uint32_t count) {
    const qn_component instance = qn_component_id("QuoinInstance", strlen("QuoinInstance"));
    const qn_fact *needed = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (facts[i]->kind == QN_FACT_LIFE) {
            return true;
        }
        // A reload notes its edition in every instance, even one that it has not changed.
        if (qn_replay_to(replay, facts[i])->present && facts[i]->component != instance.id) {
            needed = facts[i];
        }
    }
    return needed == NULL || qn_replay_lacks_entity(replay, needed->entity,
                                                    qn_fact_info(&replay->core->store, needed));
}

static bool patch_entity(qn_replay *replay, entity_patch *patch, const qn_fact *const *facts,
                         uint32_t count) {
    patch->entity = qn_replay_handle(replay, facts[0]->entity);
    if (patch->entity == 0) {
        return pass_over_entity(replay, facts, count);
    }
    patch->revived = patch->entity != facts[0]->entity;
    patch->resource = (qn_component){0};
    patch->values.count = 0;
    patch->removed.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (facts[i]->kind == QN_FACT_LIFE) {
            patch->resource.id = patch->revived ? facts[i]->component : 0;
        } else if (!patch_component(replay, patch, facts[i])) {
            return false;
        }
    }
    if (!check_off_tags(replay, patch)) {
        return false;
    }
    if (!patch->revived && patch->values.count + patch->removed.count == 0) {
        return true;
    }
    // What a component requires has facts of its own, if the edit added that.
    return qn_edit_entity(&replay->edit, patch->entity, patch->values.items, patch->values.count,
                          patch->removed.items, patch->removed.count) == QN_OK &&
           qn_edit_exactly(&replay->edit, patch->entity, patch->resource) == QN_OK;
}

static int compare_subjects(const void *a, const void *b, void *context) {
    (void)context;
    qn_entity x = (*(const qn_fact *const *)a)->entity;
    qn_entity y = (*(const qn_fact *const *)b)->entity;
    return (x > y) - (x < y);
}

static bool patch_entities(qn_replay *replay, entity_patch *patch, const qn_fact **sorted) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < replay->fact_count; i++) {
        const qn_fact *fact = &replay->facts[i];
        if (fact->kind == QN_FACT_LIFE || fact->kind == QN_FACT_VALUE) {
            sorted[count++] = fact;
        }
    }
    qn_sort(&(qn_sorter){sizeof(void *), compare_subjects, NULL, (void *)(sorted + count)},
            (void *)sorted, count);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end]->entity == sorted[first]->entity) {
            end++;
        }
        if (!patch_entity(replay, patch, sorted + first, end - first)) {
            return false;
        }
        qn_replay_drop_values(replay);
    }
    return true;
}

bool qn_replay_components(qn_replay *replay) {
    const qn_heap *heap = &replay->core->store.heap;
    // The second half is the scratch space for sorting.
    const qn_fact **sorted =
        (const qn_fact **)qn_heap_resize(heap, NULL, replay->fact_count, 2 * sizeof(void *));
    if (sorted == NULL) {
        return qn_replay_out_of_memory(replay);
    }
    entity_patch patch = {0};
    bool patched = patch_entities(replay, &patch, sorted);
    qn_heap_free(heap, patch.values.items);
    qn_heap_free(heap, patch.removed.items);
    qn_heap_free(heap, (const void *)sorted);
    return patched;
}

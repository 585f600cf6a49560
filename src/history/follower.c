// All but qn_history_amend, which records, and so is in api.c.
#include "history/follower.h"

#include "history/stack.h"

qn_history_follower *qn_history_get_follower(const qn_world *world) {
    const qn_undo_stack *stack = world->core_->undo.stack;
    return stack != NULL ? stack->follower : NULL;
}

void qn_history_set_follower(qn_world *world, qn_history_follower *follower) {
    qn_undo_stack *stack = world->core_->undo.stack;
    assert(stack != NULL);
    if (stack->follower != NULL) {
        stack->follower->release(world, stack->follower);
    }
    stack->follower = follower;
}

qn_status qn_history_succeed(qn_world *world, const qn_succession *pairs, size_t count) {
    qn_core *core = world->core_;
    qn_undo_stack *stack = core->undo.stack;
    const qn_heap *heap = &core->store.heap;
    qn_handle_map map = {0};
    if (count == 0) {
        return QN_OK;
    }
    const bool has_room = qn_handle_map_reserve(heap, &map, count) &&
                          qn_successors_reserve(heap, &stack->successors, count);
    if (has_room) {
        core->undo.clock++;
        for (size_t i = 0; i < count; i++) {
            qn_handle_map_put(&map,
                              (qn_handle_pair){pairs[i].old, pairs[i].successor, core->undo.clock});
        }
        qn_undo_stack_mend(stack, &map);
    }
    qn_handle_map_free(heap, &map);
    return has_room ? QN_OK : qn_fail_memory(world);
}

typedef struct mention_search {
    qn_last_mention *mentions;
    qn_map by_entity;
    uint32_t edit;
} mention_search;

// NOLINTNEXTLINE(readability-non-const-parameter)
static void note_mention(qn_entity *reference, void *context) {
    const mention_search *search = context;
    const uint32_t index = qn_map_get(&search->by_entity, *reference);
    if (index != QN_NO_INDEX) {
        search->mentions[index].edit = search->edit;
    }
}

qn_status qn_history_find_mentions(const qn_world *world, qn_last_mention *mentions,
                                   uint32_t count) {
    qn_undo_stack *stack = world->core_->undo.stack;
    mention_search search = {.mentions = mentions};
    if (!qn_map_reserve(qn_heap_of(world), &search.by_entity, count)) {
        return qn_fail_memory(world);
    }
    for (uint32_t i = 0; i < count; i++) {
        mentions[i].edit = QN_NO_INDEX;
        qn_map_put(&search.by_entity, mentions[i].entity, i);
    }
    for (; stack != NULL && search.edit < stack->entries.count; search.edit++) {
        qn_facts_visit_entities(&stack->entries.items[search.edit].facts, note_mention, &search);
    }
    qn_map_free(qn_heap_of(world), &search.by_entity);
    return QN_OK;
}

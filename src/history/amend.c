#include "history/amend.h"

#include "history/stack.h"

typedef struct amendment {
    qn_undo_stack *stack;
    qn_map wanted; // by handle
    qn_fact link;  // without its source and its states
} amendment;

static bool add_returning_link(const amendment *a, qn_undo_entry *entry, qn_fact link) {
    const qn_heap *heap = &a->stack->core->store.heap;
    if (!qn_push(heap, &entry->facts.list, link)) {
        return false;
    }
    entry->bytes += sizeof link;
    a->stack->bytes += sizeof link;
    entry->clock = ++a->stack->core->undo.clock;
    return true;
}

// `next` is the state that the entry will be replayed to next. The index is filled when needed.
static bool amend_entry(const amendment *a, qn_undo_entry *entry, qn_moment next,
                        qn_fact_index *index) {
    const uint32_t count = entry->facts.list.count;
    for (uint32_t i = 0; i < count; i++) {
        const qn_fact *facts = entry->facts.list.items;
        if (facts[i].kind != QN_FACT_LIFE || !facts[i].states[next].present ||
            qn_map_get(&a->wanted, facts[i].entity) == QN_NO_INDEX) {
            continue;
        }
        if (index->positions.count == 0 &&
            !qn_fact_index_fill(&a->stack->core->store.heap, index, facts, count)) {
            return false;
        }
        qn_fact link = a->link;
        link.entity = facts[i].entity;
        link.states[next].present = true;
        if (qn_fact_find(index, facts, &link) == QN_NO_INDEX &&
            !add_returning_link(a, entry, link)) {
            return false;
        }
    }
    return true;
}

static bool amend_entries(amendment *a, const qn_entity *entities, size_t count) {
    qn_undo_stack *stack = a->stack;
    if (!qn_map_reserve(&stack->core->store.heap, &a->wanted, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        qn_map_put(&a->wanted, entities[i], 0);
    }
    for (uint32_t i = 0; i < stack->entries.count; i++) {
        qn_fact_index index = {0};
        qn_moment next = i < stack->done ? QN_BEFORE : QN_AFTER;
        bool amended = amend_entry(a, &stack->entries.items[i], next, &index);
        qn_map_free(&stack->core->store.heap, &index.positions);
        if (!amended) {
            return false;
        }
    }
    return true;
}

qn_status qn_history_link_on_return(qn_world *world, const qn_entity *entities, size_t count,
                                    qn_component relation, qn_entity target) {
    if (qn_need_relation(world, relation, 0) == NULL) {
        return qn_failure(world);
    }
    amendment a = {.stack = world->core_->undo.stack,
                   .link = {.kind = QN_FACT_LINK, .component = relation.id, .target = target}};
    bool amended = a.stack == NULL || count == 0 || amend_entries(&a, entities, count);
    qn_map_free(qn_heap_of(world), &a.wanted);
    return amended ? QN_OK : qn_fail_memory(world);
}

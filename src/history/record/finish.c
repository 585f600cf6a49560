#include "history/record/finish.h"

#include "history/fields.h"
#include "type/life.h"

typedef struct made_value {
    const qn_type *type;
    void *value;
} made_value;

// Its facts borrow their values: from the world, from the two entries, and from `made`.
typedef struct entry_draft {
    qn_undo_stack *stack;
    const qn_heap *heap;
    QN_VECTOR(qn_fact) facts;
    QN_VECTOR(made_value) made;
    qn_arena arena;
    qn_map reordered; // the lists in which a link has another place; see list_key
} entry_draft;

static bool draft_out_of_memory(const entry_draft *draft) {
    qn_report_memory(&draft->stack->core->root);
    return false;
}

static bool take_after(const entry_draft *draft, qn_fact *fact) {
    qn_core *core = draft->stack->core;
    qn_fact_state *after = &fact->states[QN_AFTER];
    *after = qn_fact_read(&core->store, fact);
    if (after->value == NULL && (fact->kind != QN_FACT_TYPE || !after->present)) {
        return true;
    }
    const qn_info *info = qn_fact_info(&core->store, fact);
    if ((info->about.type->traits & QN_TRAIT_UNIQUE) != 0) {
        qn_fail(&core->root, QN_ERROR_INVALID,
                "cannot record a change of %s: it has been given a `free` hook but no `copy` hook",
                info->name);
        return false;
    }
    after->layout = qn_layouts_find(core, &draft->stack->layouts, info);
    return after->layout != NULL;
}

// As qn_fields_apply. Null after reporting a failure.
static void *make_changed(entry_draft *draft, const qn_type *type, const void *base,
                          qn_field_change change) {
    void *value = qn_arena_take(draft->heap, &draft->arena, type->size, type->align);
    if (value == NULL || !qn_reserve(draft->heap, &draft->made, (size_t)draft->made.count + 1) ||
        !qn_fields_apply(draft->heap, type, value, base, change)) {
        draft_out_of_memory(draft);
        return NULL;
    }
    draft->made.items[draft->made.count++] = (made_value){type, value};
    return value;
}

// What play changed between the two parts must end up on both sides, to be no part of the edit.
static bool merge_values(entry_draft *draft, qn_fact *merged, const qn_fact *first,
                         const qn_fact *second) {
    qn_field_change early = {first->states[QN_BEFORE].value, first->states[QN_AFTER].value};
    qn_field_change late = {second->states[QN_BEFORE].value, second->states[QN_AFTER].value};
    if (early.from == NULL || early.to == NULL || late.from == NULL) {
        return true;
    }
    const qn_type *type = first->states[QN_BEFORE].layout->type;
    if (qn_is_scene_state(type)) {
        return true;
    }
    void *before = make_changed(draft, type, late.from, (qn_field_change){early.to, early.from});
    merged->states[QN_BEFORE].value = before;
    if (before == NULL || late.to == NULL) {
        return before != NULL;
    }
    void *between = make_changed(draft, type, late.from, early);
    if (between == NULL) {
        return false;
    }
    merged->states[QN_AFTER].value = make_changed(draft, type, between, late);
    return merged->states[QN_AFTER].value != NULL;
}

static bool merge_earlier(entry_draft *draft, const qn_undo_entry *earlier) {
    const qn_undo_stack *stack = draft->stack;
    for (uint32_t i = 0; i < earlier->facts.list.count; i++) {
        const qn_fact *first = &earlier->facts.list.items[i];
        // The draft begins with the open edit's facts, so that one's index serves.
        uint32_t position = qn_fact_find(&stack->open_index, draft->facts.items, first);
        if (position == QN_NO_INDEX) {
            draft->facts.items[draft->facts.count++] = *first;
            continue;
        }
        qn_fact *merged = &draft->facts.items[position];
        const qn_fact second = *merged;
        merged->states[QN_BEFORE] = first->states[QN_BEFORE];
        merged->moved[QN_SOURCES] |= first->moved[QN_SOURCES];
        merged->moved[QN_TARGETS] |= first->moved[QN_TARGETS];
        if (!merge_values(draft, merged, first, &second)) {
            return false;
        }
    }
    return true;
}

// Two lists may share a key, which only keeps some facts that could have been left out.
static uint64_t list_key(const qn_fact *fact, int side) {
    qn_entity owner = side == QN_SOURCES ? fact->target : fact->entity;
    return fact->component + owner * 2 + (uint64_t)side;
}

static bool has_other_place(const qn_fact *fact, int side) {
    const qn_fact_state *states = fact->states;
    return states[QN_BEFORE].present != states[QN_AFTER].present ||
           states[QN_BEFORE].previous[side] != states[QN_AFTER].previous[side];
}

// A link with the same member before it may have moved together with that one. But in a list where
// that holds for every link, none has moved.
static bool settle_moves(entry_draft *draft) {
    for (uint32_t i = 0; i < draft->facts.count; i++) {
        const qn_fact *fact = &draft->facts.items[i];
        for (int side = QN_SOURCES; fact->kind == QN_FACT_LINK && side <= QN_TARGETS; side++) {
            if (!has_other_place(fact, side)) {
                continue;
            }
            if (!qn_map_reserve(draft->heap, &draft->reordered, draft->reordered.count + 1)) {
                return draft_out_of_memory(draft);
            }
            qn_map_put(&draft->reordered, list_key(fact, side), 0);
        }
    }
    for (uint32_t i = 0; i < draft->facts.count; i++) {
        qn_fact *fact = &draft->facts.items[i];
        for (int side = QN_SOURCES; side <= QN_TARGETS; side++) {
            fact->moved[side] &= qn_map_get(&draft->reordered, list_key(fact, side)) != QN_NO_INDEX;
        }
    }
    return true;
}

static bool has_changed(const qn_fact *fact) {
    const qn_fact_state *before = &fact->states[QN_BEFORE];
    const qn_fact_state *after = &fact->states[QN_AFTER];
    if (!before->present || !after->present) {
        return before->present != after->present;
    }
    if (fact->kind == QN_FACT_TYPE) {
        return before->layout != after->layout;
    }
    // A link that only has another before it stays too, since a later part of a drag may move it.
    for (int side = QN_SOURCES; side <= QN_TARGETS; side++) {
        if (fact->moved[side] || has_other_place(fact, side)) {
            return true;
        }
    }
    return qn_fact_values_differ(fact);
}

static void drop_unchanged(entry_draft *draft) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < draft->facts.count; i++) {
        if (has_changed(&draft->facts.items[i])) {
            draft->facts.items[kept++] = draft->facts.items[i];
        }
    }
    draft->facts.count = kept;
}

// At most what a state's value takes in its entry's block.
static size_t room_for(const qn_fact_state *state) {
    return state->value != NULL ? state->layout->type->size + state->layout->type->align - 1 : 0;
}

static size_t weigh_facts(const qn_fact *facts, uint32_t count) {
    size_t bytes = sizeof(qn_undo_entry) + count * sizeof *facts;
    for (uint32_t i = 0; i < count; i++) {
        for (int moment = QN_BEFORE; moment <= QN_AFTER; moment++) {
            const qn_fact_state *state = &facts[i].states[moment];
            if (state->value != NULL) {
                bytes += room_for(state) + qn_fields_weigh(state->layout->type, state->value);
            }
        }
    }
    return bytes;
}

size_t qn_entry_weigh(const qn_undo_entry *entry) {
    return weigh_facts(entry->facts.list.items, entry->facts.list.count) + strlen(entry->name);
}

static bool copy_state(const entry_draft *draft, qn_fact_state *state, char **next) {
    char *place = NULL;
    if (state->value != NULL) {
        const qn_type *type = state->layout->type;
        place = *next + ((0 - (uintptr_t)*next) & (type->align - 1));
        *next = place + type->size;
    }
    return qn_fact_state_own(draft->stack->core, state, place);
}

// An entry lasts, so it takes just the memory that it needs.
static bool copy_draft(const entry_draft *draft, qn_facts *facts) {
    size_t room = 0;
    for (uint32_t i = 0; i < draft->facts.count; i++) {
        const qn_fact_state *states = draft->facts.items[i].states;
        room += room_for(&states[QN_BEFORE]) + room_for(&states[QN_AFTER]);
    }
    facts->list.items = qn_heap_zeroed(draft->heap, draft->facts.count, sizeof(qn_fact));
    facts->block = qn_heap_resize(draft->heap, NULL, room, 1);
    if (facts->list.items == NULL || facts->block == NULL) {
        return draft_out_of_memory(draft);
    }
    facts->list.capacity = draft->facts.count;
    char *next = facts->block;
    for (uint32_t i = 0; i < draft->facts.count; i++) {
        qn_fact *fact = &facts->list.items[facts->list.count++];
        *fact = draft->facts.items[i];
        if (!copy_state(draft, &fact->states[QN_BEFORE], &next)) {
            fact->states[QN_AFTER] = (qn_fact_state){0};
            return false;
        }
        if (!copy_state(draft, &fact->states[QN_AFTER], &next)) {
            return false;
        }
    }
    return true;
}

static bool fill_entry(entry_draft *draft, const qn_undo_entry *earlier, qn_undo_entry *entry) {
    const qn_undo_stack *stack = draft->stack;
    const qn_facts *open = &stack->open.facts;
    size_t most = (size_t)open->list.count + (earlier != NULL ? earlier->facts.list.count : 0);
    draft->facts.items = qn_heap_resize(draft->heap, NULL, most, sizeof(qn_fact));
    if (draft->facts.items == NULL) {
        return draft_out_of_memory(draft);
    }
    for (uint32_t i = 0; i < open->list.count; i++) {
        draft->facts.items[draft->facts.count++] = open->list.items[i];
        if (!take_after(draft, &draft->facts.items[i])) {
            return false;
        }
    }
    if ((earlier != NULL && !merge_earlier(draft, earlier)) || !settle_moves(draft)) {
        return false;
    }
    drop_unchanged(draft);
    if (draft->facts.count == 0) {
        return true;
    }
    entry->bytes = weigh_facts(draft->facts.items, draft->facts.count) + strlen(stack->open.name);
    if (entry->bytes > stack->limits.bytes) {
        qn_fail(&stack->core->root, QN_ERROR_LIMIT,
                "the edit \"%s\" takes %zu bytes, and the history's limit is %zu", stack->open.name,
                entry->bytes, stack->limits.bytes);
        return false;
    }
    return copy_draft(draft, &entry->facts);
}

bool qn_entry_finish(qn_undo_stack *stack, const qn_undo_entry *earlier, qn_undo_entry *entry) {
    entry_draft draft = {.stack = stack, .heap = &stack->core->store.heap};
    bool finished = fill_entry(&draft, earlier, entry);
    for (uint32_t i = 0; i < draft.made.count; i++) {
        qn_life_end(draft.heap, draft.made.items[i].type, draft.made.items[i].value);
    }
    qn_heap_free(draft.heap, draft.made.items);
    qn_heap_free(draft.heap, draft.facts.items);
    qn_arena_free(draft.heap, &draft.arena);
    qn_map_free(draft.heap, &draft.reordered);
    return finished;
}

static bool has_present_layouts(const qn_store *store, const qn_facts *facts) {
    for (uint32_t i = 0; i < facts->list.count; i++) {
        const qn_fact *fact = &facts->list.items[i];
        for (int moment = QN_BEFORE; moment <= QN_AFTER; moment++) {
            const qn_kept_layout *layout = fact->states[moment].layout;
            if (layout != NULL && !qn_layout_suits(layout, qn_fact_info(store, fact)->about.type)) {
                return false;
            }
        }
    }
    return true;
}

bool qn_entry_can_merge(const qn_undo_stack *stack, const qn_undo_entry *earlier) {
    const qn_store *store = &stack->core->store;
    return strcmp(earlier->name, stack->open.name) == 0 &&
           has_present_layouts(store, &earlier->facts) &&
           has_present_layouts(store, &stack->open.facts);
}

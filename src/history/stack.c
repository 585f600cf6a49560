#include "history/stack.h"

void qn_undo_entry_free(const qn_heap *heap, qn_undo_entry *entry) {
    qn_heap_free(heap, entry->name);
    qn_facts_free(heap, &entry->facts);
    *entry = (qn_undo_entry){0};
}

static void drop_entry(qn_undo_stack *stack, uint32_t index) {
    qn_undo_entry entry = stack->entries.items[index];
    qn_erase(&stack->entries, index);
    stack->bytes -= entry.bytes;
    if (index < stack->done) {
        stack->done--;
    }
    qn_undo_entry_free(&stack->core->store.heap, &entry);
}

void qn_undo_stack_truncate(qn_undo_stack *stack, uint32_t count) {
    while (stack->entries.count > count) {
        drop_entry(stack, stack->entries.count - 1);
        stack->mergeable = false;
    }
}

void qn_undo_stack_push(qn_undo_stack *stack, qn_undo_entry entry) {
    qn_undo_stack_truncate(stack, stack->done);
    assert(stack->entries.count < stack->entries.capacity);
    entry.clock = ++stack->core->undo.clock;
    stack->entries.items[stack->entries.count++] = entry;
    stack->done = stack->entries.count;
    stack->bytes += entry.bytes;
    stack->mergeable = !entry.unfinished;
    qn_undo_stack_trim(stack);
}

void qn_undo_stack_replace(qn_undo_stack *stack, uint32_t index, qn_undo_entry entry) {
    assert(index < stack->done);
    qn_undo_entry old = stack->entries.items[index];
    entry.clock = ++stack->core->undo.clock;
    stack->entries.items[index] = entry;
    stack->bytes = stack->bytes - old.bytes + entry.bytes;
    qn_undo_entry_free(&stack->core->store.heap, &old);
}

void qn_undo_stack_trim(qn_undo_stack *stack) {
    while (stack->bytes > stack->limits.bytes || stack->entries.count > stack->limits.edits) {
        if (stack->entries.count == 1 && stack->entries.items[0].unfinished) {
            return;
        }
        // An edit that is undone can be redone only after those before it, so they go from the end.
        drop_entry(stack, stack->done > 0 ? 0 : stack->entries.count - 1);
        stack->mergeable &= stack->done > 0;
    }
}

typedef struct entry_mending {
    const qn_handle_map *revived;
    bool changed;
} entry_mending;

static void mend_entry_handle(qn_entity *reference, void *context) {
    entry_mending *mending = context;
    qn_entity successor = qn_handle_map_get(mending->revived, *reference);
    if (successor != 0) {
        *reference = successor;
        mending->changed = true;
    }
}

void qn_undo_stack_mend(qn_undo_stack *stack, const qn_handle_map *revived) {
    if (revived->pairs.count == 0) {
        return;
    }
    for (uint32_t i = 0; i < stack->entries.count; i++) {
        entry_mending mending = {revived, false};
        qn_facts_visit_entities(&stack->entries.items[i].facts, mend_entry_handle, &mending);
        if (mending.changed) {
            stack->entries.items[i].clock = stack->core->undo.clock;
        }
    }
    qn_successors_add(&stack->core->store.heap, &stack->successors, revived);
}

static void retype_layout(qn_undo_stack *stack, qn_kept_layout *layout, const qn_info *info) {
    const qn_heap *heap = &stack->core->store.heap;
    if (qn_layout_suits(layout, info->about.type)) {
        layout->type = info->about.type;
        layout->revision = info->revision;
        return;
    }
    for (uint32_t i = 0; i < stack->entries.count; i++) {
        qn_facts_lose(heap, &stack->entries.items[i].facts, layout);
    }
    qn_facts_lose(heap, &stack->open.facts, layout);
    layout->type = NULL;
}

void qn_undo_stack_retype(qn_core *core, const qn_info *info, const qn_type *old) {
    qn_undo_stack *stack = core->undo.stack;
    for (qn_kept_layout *layout = stack->layouts.first; layout != NULL; layout = layout->next) {
        if (layout->type == old) {
            retype_layout(stack, layout, info);
        }
    }
}

// Handles that were given out since may now be given to strangers. An entry that has been left
// alone since holds none of them, and its edit is still in effect.
void qn_undo_stack_rewind(qn_core *core, uint64_t clock) {
    qn_undo_stack *stack = core->undo.stack;
    if (clock == core->undo.clock) {
        return;
    }
    uint32_t kept = 0;
    while (kept < stack->done && stack->entries.items[kept].clock <= clock) {
        kept++;
    }
    qn_undo_stack_truncate(stack, kept);
    stack->mergeable = false;
    qn_successors_rewind(&stack->successors, clock);
    qn_layouts_sweep(&core->store.heap, &stack->layouts);
}

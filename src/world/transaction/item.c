#include "world/transaction/item.h"

#include <quoin/detail/native.h>

void qn_items_drop(const qn_heap *heap, qn_item *items, size_t count, bool accepted) {
    for (size_t i = 0; i < count; i++) {
        if (items[i].value != NULL) {
            qn_life_unmake(heap, items[i].info->about.type, items[i].value,
                           accepted ? QN_BIRTH_INIT : (qn_birth)items[i].birth);
            items[i].value = NULL;
        }
    }
}

static bool borrow(const qn_heap *heap, qn_arena *arena, qn_item *item, const void *data) {
    const qn_type *type = item->info->about.type;
    void *value = qn_arena_take(heap, arena, type->size, type->align);
    if (value == NULL || qn_life_copy(heap, type, value, data, QN_BIRTH_LEND) != QN_OK) {
        return false;
    }
    item->value = value;
    item->lender = (void *)data;
    item->birth = QN_BIRTH_LEND;
    return true;
}

static bool is_maker(const qn_scope *scope, const void *data) {
    return (uintptr_t)data - (uintptr_t)scope->makers < scope->maker_count * sizeof *scope->makers;
}

// What a C++ constructor has made is the item's own from the start, as a default value is.
static bool fill_by_maker(const qn_world *world, qn_arena *arena, qn_item *item,
                          const qn_native_value_ *maker) {
    void *value = qn_value_space(qn_heap_of(world), arena, item->info);
    if (value == NULL) {
        qn_report_memory(world);
        return false;
    }
    if (!maker->make(world, value, maker->data)) {
        return false;
    }
    item->value = value;
    item->birth = QN_BIRTH_INIT;
    return true;
}

static bool fill_by_hooks(const qn_world *world, qn_arena *arena, qn_item *item, const void *data) {
    bool unique = (item->info->about.type->traits & QN_TRAIT_UNIQUE) != 0;
    const qn_heap *heap = qn_heap_of(world);
    bool filled = unique ? borrow(heap, arena, item, data) : qn_item_fill(heap, arena, item, data);
    if (!filled) {
        qn_item_report(world, item);
    }
    return filled;
}

bool qn_item_fill_hooked(const qn_world *world, qn_arena *arena, qn_item *item, const void *data) {
    // What a `copy` hook changes waits for the end of the call whose command is being written.
    bool at_rest = qn_is_at_rest(world);
    if (at_rest) {
        qn_call_begin(world->core_);
    }
    bool filled = is_maker(world->scope_, data) ? fill_by_maker(world, arena, item, data)
                                                : fill_by_hooks(world, arena, item, data);
    if (at_rest) {
        qn_call_cancel(world->core_);
    }
    return filled;
}

void qn_item_report(const qn_world *world, const qn_item *item) {
    bool hooked = (item->info->about.type->traits & QN_TRAIT_HOOKS) != 0;
    qn_fail(world, QN_ERROR_MEMORY, "cannot copy a value of %s: out of memory%s", item->info->name,
            hooked ? ", or its copy hook failed" : "");
}

qn_item *qn_items_make(const qn_world *world, qn_arena *arena, const qn_value *values,
                       size_t count) {
    qn_item *items =
        count > UINT32_MAX / sizeof *items
            ? NULL
            : qn_arena_take(qn_heap_of(world), arena, count * sizeof *items, sizeof(void *));
    if (items == NULL) {
        qn_report_memory(world);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        items[i] = (qn_item){.info = qn_need_settable(world, values[i].component, values[i].size)};
        if (items[i].info == NULL) {
            return NULL;
        }
        for (size_t j = 0; j < i; j++) {
            if (items[j].info == items[i].info) {
                qn_fail(world, QN_ERROR_CONFLICT, "%s is given twice", items[i].info->name);
                return NULL;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!qn_item_give(world, arena, &items[i], values[i].data)) {
            qn_items_drop(qn_heap_of(world), items, i, false);
            return NULL;
        }
    }
    return items;
}

bool qn_items_hand_over(const qn_item *items, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if ((items[i].info->about.type->traits & QN_TRAIT_UNIQUE) != 0) {
            return true;
        }
    }
    return false;
}

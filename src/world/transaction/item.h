// Values on their way into the world: checked, and copied before anything is changed.
#ifndef QUOIN_WORLD_TRANSACTION_ITEM_H
#define QUOIN_WORLD_TRANSACTION_ITEM_H

#include "type/life.h"
#include "world/core/core.h"

// A value on its way into the world.
typedef struct qn_item {
    qn_info *info;
    void *value;  // a copy that the item owns; null for the defaults, and once it has been stored
    void *lender; // the caller's value, which cannot be copied, for as long as the call may fail
    uint8_t birth;
    bool if_absent; // a value that is there already stays
    bool placed;    // it was written ahead of its turn, and only its set event is left to raise
    bool added;     // these two are worked out when the change is reserved
    bool skipped;
} qn_item;

// Gives an item a copy of `data`, or a default value if that is null.
QN_INLINE bool qn_item_fill(const qn_heap *heap, qn_arena *arena, qn_item *item, const void *data) {
    const qn_type *type = item->info->about.type;
    void *value = qn_arena_take(heap, arena, type->size, type->align);
    if (value == NULL || qn_life_make(heap, type, value, data) != QN_OK) {
        return false;
    }
    item->value = value;
    item->birth = data != NULL ? QN_BIRTH_COPY : QN_BIRTH_INIT;
    return true;
}

QN_COLD void qn_item_report(const qn_world *world, const qn_item *item);

// As qn_item_give, for a type with hooks.
bool qn_item_fill_hooked(const qn_world *world, qn_arena *arena, qn_item *item, const void *data);

// Copies `data`, unless it is null, or reports why not. A value that cannot be copied is left as it
// is until qn_item_accept, so a call that fails takes nothing from its caller.
QN_INLINE bool qn_item_give(const qn_world *world, qn_arena *arena, qn_item *item,
                            const void *data) {
    if (data == NULL) {
        return true;
    }
    if (QN_UNLIKELY((item->info->about.type->traits & QN_TRAIT_HOOKS) != 0)) {
        return qn_item_fill_hooked(world, arena, item, data);
    }
    if (QN_LIKELY(qn_item_fill(qn_heap_of(world), arena, item, data))) {
        return true;
    }
    qn_item_report(world, item);
    return false;
}

// Due before the call that gave the item returns with success.
QN_INLINE void qn_item_accept(qn_item *item) {
    if (QN_UNLIKELY(item->lender != NULL)) {
        qn_life_take_over(item->info->about.type, item->value, item->lender);
        item->lender = NULL;
    }
}

// Gives an item that stands for the defaults a value, if making that can fail.
QN_INLINE bool qn_item_ready(const qn_heap *heap, qn_arena *arena, qn_item *item) {
    return item->value != NULL || (item->info->flags & QN_FLAG_OWNS) == 0 ||
           qn_item_fill(heap, arena, item, NULL);
}

// Moves a ready item's value into uninitialised memory.
QN_INLINE void qn_item_store(qn_item *item, void *place) {
    const qn_type *type = item->info->about.type;
    qn_item_accept(item);
    qn_life_move(type, place, item->value != NULL ? item->value : (void *)type->defaults);
    item->value = NULL;
}

// Ends a value that is about to be overwritten, or else moves it to `old` if that is not null.
QN_INLINE void qn_value_give_way(const qn_heap *heap, const qn_info *info, void *value, void *old) {
    if (QN_UNLIKELY(old != NULL)) {
        qn_life_move(info->about.type, old, value);
    } else {
        qn_life_end(heap, info->about.type, value);
    }
}

// Uninitialised space for one value, or null.
QN_INLINE void *qn_value_space(const qn_heap *heap, qn_arena *arena, const qn_info *info) {
    return qn_arena_take(heap, arena, info->about.type->size, info->about.type->align);
}

// Frees what the items still hold. Unless `accepted`, their caller keeps what it was handing over.
void qn_items_drop(const qn_heap *heap, qn_item *items, size_t count, bool accepted);

// Whether any is of a type whose values are handed over, since they cannot be copied.
bool qn_items_hand_over(const qn_item *items, size_t count);

// Checks and copies components' values. On failure it reports why and leaves nothing to drop.
qn_item *qn_items_make(const qn_world *world, qn_arena *arena, const qn_value *values,
                       size_t count);

#endif

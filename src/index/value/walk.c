#include "index/value/walk.h"

#include "index/value/key.h"

static qn_entity entity_in(const qn_index *index, uint32_t slot) {
    return qn_entity_make(slot, qn_record_of(&index->follower.core->store, slot)->generation);
}

qn_equal_walk qn_walk_equal(const qn_index *index, qn_scalar value) {
    qn_equal_walk walk = {.index = index};
    uint64_t key;
    if (index->count > 0 && qn_key_of_scalar(index->kind, value, &key)) {
        const qn_map_entry *chain = qn_map_place(&index->chains, key);
        // QN_NO_INDEX wraps around to zero.
        walk.next = chain->value + 1;
        walk.tag = chain->tag;
    }
    if (index->kind == QN_KIND_STRING) {
        walk.text = value.as.string;
    }
    return walk;
}

qn_entity qn_equal_walk_next(qn_equal_walk *walk) {
    const qn_index *index = walk->index;
    while (walk->next != 0) {
        uint32_t slot = walk->next - 1;
        walk->next = walk->tag != 0 ? 0 : index->entries.items[slot].next;
        // Strings with the same hash share a chain.
        if (walk->text == NULL || strcmp(walk->text, index->texts.items[slot]) == 0) {
            return walk->tag != 0 ? qn_entity_make(slot, walk->tag) : entity_in(index, slot);
        }
    }
    return 0;
}

static bool is_not_nan(const qn_order_item *item, const void *context) {
    (void)context;
    return item->key != UINT64_MAX;
}

qn_range_walk qn_walk_ordered(const qn_index *index) {
    assert(index->is_ordered);
    qn_range_walk walk = {.index = index, .end = {index->order.pages.count, 0}};
    if (index->kind == QN_KIND_F32 || index->kind == QN_KIND_F64) {
        walk.end = qn_order_search(&index->order, is_not_nan, NULL);
    }
    return walk;
}

qn_range_walk qn_walk_unordered(const qn_index *index) {
    return (qn_range_walk){index, qn_walk_ordered(index).end, {index->order.pages.count, 0}};
}

typedef struct range_bound {
    qn_kind kind;
    qn_scalar value;
    bool after_equals;
} range_bound;

// It compares as a query does, so a range holds exactly what a scan would find.
static bool is_below(const qn_order_item *item, const void *context) {
    const range_bound *bound = context;
    qn_scalar value = bound->kind == QN_KIND_STRING ? qn_scalar_string(item->text)
                                                    : qn_key_value(bound->kind, item->key);
    int order = qn_scalar_order(value, bound->value);
    return order < 0 || (order == 0 && bound->after_equals);
}

void qn_range_walk_narrow(qn_range_walk *walk, qn_compare compare, qn_scalar value) {
    assert(compare != QN_COMPARE_NOT_EQUAL);
    const qn_index *index = walk->index;
    if (qn_scalar_order(value, value) == QN_UNORDERED) {
        walk->end = walk->first;
        return;
    }
    if (compare != QN_COMPARE_LESS && compare != QN_COMPARE_LESS_EQUAL) {
        range_bound low = {index->kind, value, compare == QN_COMPARE_GREATER};
        qn_order_place first = qn_order_search(&index->order, is_below, &low);
        if (qn_order_precedes(walk->first, first)) {
            walk->first = first;
        }
    }
    if (compare != QN_COMPARE_GREATER && compare != QN_COMPARE_GREATER_EQUAL) {
        range_bound high = {index->kind, value, compare != QN_COMPARE_LESS};
        qn_order_place end = qn_order_search(&index->order, is_below, &high);
        if (qn_order_precedes(end, walk->end)) {
            walk->end = end;
        }
    }
}

size_t qn_range_walk_count(const qn_range_walk *walk, size_t limit) {
    if (!qn_order_precedes(walk->first, walk->end)) {
        return 0;
    }
    size_t count = walk->end.item;
    for (uint32_t page = walk->first.page; page < walk->end.page; page++) {
        count += walk->index->order.pages.items[page]->count;
        if (count - walk->first.item > limit) {
            break;
        }
    }
    return count - walk->first.item;
}

qn_entity qn_range_walk_next(qn_range_walk *walk, bool backwards) {
    if (!qn_order_precedes(walk->first, walk->end)) {
        return 0;
    }
    const qn_order *order = &walk->index->order;
    const qn_order_item *item =
        backwards ? qn_order_back(order, &walk->end) : qn_order_forward(order, &walk->first);
    return entity_in(walk->index, item->slot);
}

qn_entity qn_sorted_walk_next(qn_sorted_walk *walk) {
    qn_entity entity = qn_range_walk_next(&walk->ordered, walk->descending);
    return entity != 0 ? entity : qn_range_walk_next(&walk->unordered, false);
}

bool qn_index_ties(const qn_index *index, qn_entity a, qn_entity b) {
    uint32_t x = qn_entity_slot(a);
    uint32_t y = qn_entity_slot(b);
    if (index->kind == QN_KIND_STRING) {
        return strcmp(index->texts.items[x], index->texts.items[y]) == 0;
    }
    return index->entries.items[x].key == index->entries.items[y].key;
}

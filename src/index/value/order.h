// An index's entities in order of value, and then of slot: a sorted list, cut into pages so that a
// change moves little.
#ifndef QUOIN_INDEX_VALUE_ORDER_H
#define QUOIN_INDEX_VALUE_ORDER_H

#include "base/heap.h"

enum {
    QN_ORDER_PAGE = 128
};

typedef struct qn_order_item {
    union {
        uint64_t key;
        const char *text; // borrowed
    };
    uint32_t slot;
} qn_order_item;

// None is empty.
typedef struct qn_order_page {
    uint32_t count;
    qn_order_item items[QN_ORDER_PAGE];
} qn_order_page;

typedef struct qn_order {
    QN_VECTOR(qn_order_page *) pages;
    bool of_texts;
} qn_order;

// Where an item lies. The end is the first place of the page after the last.
typedef struct qn_order_place {
    uint32_t page;
    uint32_t item;
} qn_order_place;

// Fills an empty order. `items` is overwritten, and has room for as many again.
bool qn_order_fill(const qn_heap *heap, qn_order *order, qn_order_item *items, size_t count);
void qn_order_clear(const qn_heap *heap, qn_order *order);

bool qn_order_insert(const qn_heap *heap, qn_order *order, qn_order_item item);
void qn_order_remove(const qn_heap *heap, qn_order *order, qn_order_item item);

// The first item that `is_before` denies. All those that it affirms must come first.
typedef bool qn_order_test(const qn_order_item *item, const void *context);
qn_order_place qn_order_search(const qn_order *order, qn_order_test *is_before,
                               const void *context);

QN_INLINE bool qn_order_precedes(qn_order_place a, qn_order_place b) {
    return a.page != b.page ? a.page < b.page : a.item < b.item;
}

// Gives the item at a place, and moves past it.
QN_INLINE const qn_order_item *qn_order_forward(const qn_order *order, qn_order_place *place) {
    const qn_order_page *page = order->pages.items[place->page];
    const qn_order_item *item = &page->items[place->item++];
    if (place->item == page->count) {
        *place = (qn_order_place){place->page + 1, 0};
    }
    return item;
}

// Moves to the item before a place, and gives it.
QN_INLINE const qn_order_item *qn_order_back(const qn_order *order, qn_order_place *place) {
    if (place->item == 0) {
        place->item = order->pages.items[--place->page]->count;
    }
    return &order->pages.items[place->page]->items[--place->item];
}

#endif

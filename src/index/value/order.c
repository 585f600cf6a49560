#include "index/value/order.h"

#include "base/sort.h"

enum {
    HALF_PAGE = QN_ORDER_PAGE / 2,
    // A new list leaves room in each page, so that the first changes split none.
    FIRST_FILL = QN_ORDER_PAGE * 3 / 4
};

static int compare_items(const void *a, const void *b, void *context) {
    const qn_order *order = context;
    const qn_order_item *x = a;
    const qn_order_item *y = b;
    int by_value =
        order->of_texts ? strcmp(x->text, y->text) : (x->key > y->key) - (x->key < y->key);
    return by_value != 0 ? by_value : (x->slot > y->slot) - (x->slot < y->slot);
}

// Puts a page with these items among the others, at `number`.
static bool add_page(const qn_heap *heap, qn_order *order, uint32_t number,
                     const qn_order_item *items, uint32_t count) {
    if (!qn_reserve(heap, &order->pages, (size_t)order->pages.count + 1)) {
        return false;
    }
    qn_order_page *page = qn_heap_resize(heap, NULL, 1, sizeof *page);
    if (page == NULL) {
        return false;
    }
    page->count = count;
    memcpy(page->items, items, count * sizeof *items);
    qn_order_page **pages = order->pages.items;
    memmove((void *)(pages + number + 1), (const void *)(pages + number),
            (order->pages.count++ - number) * sizeof(qn_order_page *));
    pages[number] = page;
    return true;
}

static void drop_page(const qn_heap *heap, qn_order *order, uint32_t number) {
    qn_heap_free(heap, order->pages.items[number]);
    qn_erase(&order->pages, number);
}

bool qn_order_fill(const qn_heap *heap, qn_order *order, qn_order_item *items, size_t count) {
    assert(order->pages.count == 0);
    qn_sort(&(qn_sorter){sizeof *items, compare_items, order, items + count}, items, count);
    for (size_t first = 0; first < count; first += FIRST_FILL) {
        uint32_t length = (uint32_t)QN_MIN(count - first, FIRST_FILL);
        if (!add_page(heap, order, order->pages.count, items + first, length)) {
            qn_order_clear(heap, order);
            return false;
        }
    }
    return true;
}

void qn_order_clear(const qn_heap *heap, qn_order *order) {
    for (uint32_t i = 0; i < order->pages.count; i++) {
        qn_heap_free(heap, order->pages.items[i]);
    }
    qn_heap_free(heap, (const void *)order->pages.items);
    *order = (qn_order){0};
}

// As qn_order_search, but the place may be the one after a page's last item.
QN_INLINE qn_order_place find_place(const qn_order *order, qn_order_test *is_before,
                                    const void *context) {
    // The last page that begins before the place, or else the first.
    uint32_t page = 0;
    for (uint32_t end = order->pages.count; end - page > 1;) {
        uint32_t middle = page + (end - page) / 2;
        if (is_before(order->pages.items[middle]->items, context)) {
            page = middle;
        } else {
            end = middle;
        }
    }
    const qn_order_page *found = order->pages.items[page];
    uint32_t item = 0;
    for (uint32_t end = found->count; item < end;) {
        uint32_t middle = item + (end - item) / 2;
        if (is_before(&found->items[middle], context)) {
            item = middle + 1;
        } else {
            end = middle;
        }
    }
    return (qn_order_place){page, item};
}

qn_order_place qn_order_search(const qn_order *order, qn_order_test *is_before,
                               const void *context) {
    if (order->pages.count == 0) {
        return (qn_order_place){0};
    }
    qn_order_place place = find_place(order, is_before, context);
    if (place.item == order->pages.items[place.page]->count) {
        return (qn_order_place){place.page + 1, 0};
    }
    return place;
}

typedef struct sought_item {
    qn_order *order;
    qn_order_item item;
} sought_item;

static bool is_up_to(const qn_order_item *item, const void *context) {
    const sought_item *sought = context;
    return compare_items(item, &sought->item, sought->order) <= 0;
}

bool qn_order_insert(const qn_heap *heap, qn_order *order, qn_order_item item) {
    if (order->pages.count == 0) {
        return add_page(heap, order, 0, &item, 1);
    }
    qn_order_place place = find_place(order, is_up_to, &(sought_item){order, item});
    qn_order_page *page = order->pages.items[place.page];
    if (page->count == QN_ORDER_PAGE) {
        if (!add_page(heap, order, place.page + 1, page->items + HALF_PAGE, HALF_PAGE)) {
            return false;
        }
        page->count = HALF_PAGE;
        if (place.item > HALF_PAGE) {
            page = order->pages.items[place.page + 1];
            place.item -= HALF_PAGE;
        }
    }
    qn_order_item *at = &page->items[place.item];
    memmove(at + 1, at, (page->count++ - place.item) * sizeof item);
    *at = item;
    return true;
}

// Joins a page and the next if they are small, so that memory follows the number of items.
static void join_if_small(const qn_heap *heap, qn_order *order, uint32_t number) {
    if (number + 1 >= order->pages.count) {
        return;
    }
    qn_order_page *page = order->pages.items[number];
    const qn_order_page *next = order->pages.items[number + 1];
    if (page->count + next->count <= HALF_PAGE) {
        memcpy(page->items + page->count, next->items, next->count * sizeof *next->items);
        page->count += next->count;
        drop_page(heap, order, number + 1);
    }
}

void qn_order_remove(const qn_heap *heap, qn_order *order, qn_order_item item) {
    qn_order_place after = find_place(order, is_up_to, &(sought_item){order, item});
    qn_order_page *page = order->pages.items[after.page];
    assert(after.item > 0 && page->items[after.item - 1].slot == item.slot);
    qn_erase(page, after.item - 1);
    if (page->count == 0) {
        drop_page(heap, order, after.page);
    } else {
        join_if_small(heap, order, after.page);
    }
    if (after.page > 0) {
        join_if_small(heap, order, after.page - 1);
    }
}

#include "net/server/core/ranking.h"

// Ties go by number, so that the order is the same on every machine.
static bool goes_first(net_ranked_entry a, net_ranked_entry b) {
    return a.urgency != b.urgency ? a.urgency > b.urgency : a.number < b.number;
}

static void sift(net_ranked_entry *heap, uint32_t count, uint32_t at) {
    net_ranked_entry moved = heap[at];
    for (uint32_t child; (child = at * 2 + 1) < count; at = child) {
        if (child + 1 < count && goes_first(heap[child + 1], heap[child])) {
            child++;
        }
        if (!goes_first(heap[child], moved)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

void qn_net_ranking_build(net_ranking *ranking) {
    for (uint32_t at = ranking->count / 2; at > 0; at--) {
        sift(ranking->items, ranking->count, at - 1);
    }
}

uint32_t qn_net_ranking_pop(net_ranking *ranking) {
    if (ranking->count == 0) {
        return NET_NO_ENTRY;
    }
    uint32_t number = ranking->items[0].number;
    ranking->items[0] = ranking->items[--ranking->count];
    sift(ranking->items, ranking->count, 0);
    return number;
}

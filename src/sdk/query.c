#include "sdk/query.h"

#include "sdk/memory.h"

#include <quoin/component.h>

typedef QN_VECTOR(qn_term) term_vector;

static bool allow_hiding_tags(const qn_world *world, term_vector *terms) {
    const qn_component_info *info;
    for (size_t i = 0; (info = qn_component_at(world, i)) != NULL; i++) {
        qn_term allow = {.kind = QN_TERM_ALLOW, .component = info->component};
        if (info->is.hides && !qn_push(qn_world_heap(world), terms, allow)) {
            return false;
        }
    }
    return true;
}

qn_query *qn_query_create_unhidden(qn_world *world, qn_fetch fetch, const qn_term *terms,
                                   size_t count) {
    const qn_heap *heap = qn_world_heap(world);
    const qn_term given = {.kind = QN_TERM_ALL, .terms = terms, .count = count};
    term_vector all = {0};
    qn_query *query = NULL;
    if (qn_push(heap, &all, given) && allow_hiding_tags(world, &all)) {
        qn_term filter = {.kind = QN_TERM_ALL, .terms = all.items, .count = all.count};
        query = qn_query_create(
            world, &(qn_query_desc){.fetches = &fetch, .fetch_count = 1, .filter = &filter});
    } else {
        qn_world_out_of_memory(world);
    }
    qn_heap_free(heap, all.items);
    return query;
}

// Each reference is a node in two lists: its target's and its referrer's. Nodes count from one.
#include "state/replica/waiting.h"
#include "state/wire/id_map.h"

typedef struct node {
    qn_referrer referrer;
    uint64_t target;
    uint32_t previous; // with the same target
    uint32_t next;
    uint32_t sibling; // the next of the same referrer, or the next free one
} node;

struct qn_referrers {
    const qn_world *world;
    QN_VECTOR(node) nodes;
    qn_id_map by_target;
    qn_id_map by_referrer;
    uint32_t free_node;
};

static node *node_at(const qn_referrers *referrers, uint32_t number) {
    return &referrers->nodes.items[number - 1];
}

qn_referrers *qn_referrers_create(const qn_world *world) {
    qn_referrers *referrers = qn_memory_resize(world, NULL, sizeof *referrers);
    if (referrers != NULL) {
        *referrers = (qn_referrers){.world = world};
    }
    return referrers;
}

void qn_referrers_destroy(qn_referrers *referrers) {
    if (referrers != NULL) {
        const qn_world *world = referrers->world;
        qn_vector_free(world, &referrers->nodes);
        qn_id_map_free(world, &referrers->by_target);
        qn_id_map_free(world, &referrers->by_referrer);
        qn_memory_free(world, referrers);
    }
}

bool qn_referrers_reserve(qn_referrers *referrers) {
    const qn_world *world = referrers->world;
    return qn_id_map_reserve(world, &referrers->by_target, 1) &&
           qn_id_map_reserve(world, &referrers->by_referrer, 1) &&
           (referrers->free_node != 0 || qn_vector_reserve_more(world, &referrers->nodes, 1));
}

bool qn_referrers_note(qn_referrers *referrers, qn_referrer referrer, uint64_t target) {
    if (!qn_referrers_reserve(referrers)) {
        return false;
    }
    uint32_t number = referrers->free_node;
    if (number == 0) {
        number = ++referrers->nodes.count;
    } else {
        referrers->free_node = node_at(referrers, number)->sibling;
    }
    uint32_t next = qn_id_map_number(&referrers->by_target, target);
    *node_at(referrers, number) =
        (node){referrer, target, 0, next,
               qn_id_map_number(&referrers->by_referrer, qn_referrer_key(referrer))};
    if (next != 0) {
        node_at(referrers, next)->previous = number;
    }
    qn_id_map_set(&referrers->by_target, target, number);
    qn_id_map_set(&referrers->by_referrer, qn_referrer_key(referrer), number);
    return true;
}

void qn_referrers_forget(qn_referrers *referrers, qn_referrer referrer) {
    uint32_t number = qn_id_map_number(&referrers->by_referrer, qn_referrer_key(referrer));
    if (number != 0) {
        qn_id_map_set(&referrers->by_referrer, qn_referrer_key(referrer), 0);
    }
    while (number != 0) {
        node gone = *node_at(referrers, number);
        assert(qn_referrer_key(gone.referrer) == qn_referrer_key(referrer));
        if (gone.next != 0) {
            node_at(referrers, gone.next)->previous = gone.previous;
        }
        if (gone.previous != 0) {
            node_at(referrers, gone.previous)->next = gone.next;
        } else {
            qn_id_map_set(&referrers->by_target, gone.target, gone.next);
        }
        node_at(referrers, number)->sibling = referrers->free_node;
        referrers->free_node = number;
        number = gone.sibling;
    }
}

bool qn_referrers_next(const qn_referrers *referrers, uint64_t target, uint32_t *cursor,
                       qn_referrer *referrer) {
    uint32_t number = *cursor == 0 ? qn_id_map_number(&referrers->by_target, target)
                                   : node_at(referrers, *cursor)->next;
    if (number != 0) {
        *cursor = number;
        *referrer = node_at(referrers, number)->referrer;
    }
    return number != 0;
}

// Each reference is a node in two lists: its target's and its referrer's. Nodes count from one.
#include "state/wire/buffer.h"

typedef struct node {
    qn_referrer referrer;
    uint64_t target;
    uint32_t previous; // with the same target
    uint32_t next;
    uint32_t sibling; // the next of the same referrer, or the next free one
} node;

struct qn_referrers {
    qn_buffer nodes;
    qn_id_map by_target;
    qn_id_map by_referrer;
    uint32_t free_node;
};

static node *node_at(const qn_referrers *referrers, uint32_t number) {
    return &QN_ITEMS_OF(&referrers->nodes, node)[number - 1];
}

static uint64_t key_of(qn_referrer referrer) {
    return qn_pair(referrer.part, qn_entity_slot(referrer.entity));
}

qn_referrers *qn_referrers_create(const qn_world *world) {
    qn_referrers *referrers = qn_memory_resize(world, NULL, sizeof *referrers);
    if (referrers != NULL) {
        *referrers = (qn_referrers){.nodes.world = world};
    }
    return referrers;
}

void qn_referrers_destroy(qn_referrers *referrers) {
    if (referrers != NULL) {
        const qn_world *world = referrers->nodes.world;
        qn_buffer_free(&referrers->nodes);
        qn_id_map_free(world, &referrers->by_target);
        qn_id_map_free(world, &referrers->by_referrer);
        qn_wire_release(world, referrers);
    }
}

bool qn_referrers_reserve(qn_referrers *referrers) {
    const qn_world *world = referrers->nodes.world;
    referrers->nodes.failed = false;
    return qn_id_map_reserve(world, &referrers->by_target, 1) &&
           qn_id_map_reserve(world, &referrers->by_referrer, 1) &&
           (referrers->free_node != 0 || qn_buffer_ensure(&referrers->nodes, sizeof(node)));
}

bool qn_referrers_note(qn_referrers *referrers, qn_referrer referrer, uint64_t target) {
    if (!qn_referrers_reserve(referrers)) {
        return false;
    }
    uint32_t number = referrers->free_node;
    if (number == 0) {
        referrers->nodes.length += sizeof(node);
        number = (uint32_t)QN_COUNT_IN(&referrers->nodes, node);
    } else {
        referrers->free_node = node_at(referrers, number)->sibling;
    }
    uint32_t next = qn_wire_recall(&referrers->by_target, target);
    *node_at(referrers, number) = (node){referrer, target, 0, next,
                                         qn_wire_recall(&referrers->by_referrer, key_of(referrer))};
    if (next != 0) {
        node_at(referrers, next)->previous = number;
    }
    qn_id_map_set(&referrers->by_target, target, number);
    qn_id_map_set(&referrers->by_referrer, key_of(referrer), number);
    return true;
}

void qn_referrers_forget(qn_referrers *referrers, qn_referrer referrer) {
    uint32_t number = qn_wire_recall(&referrers->by_referrer, key_of(referrer));
    if (number != 0) {
        qn_id_map_set(&referrers->by_referrer, key_of(referrer), 0);
    }
    while (number != 0) {
        node gone = *node_at(referrers, number);
        assert(key_of(gone.referrer) == key_of(referrer));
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
    uint32_t number = *cursor == 0 ? qn_wire_recall(&referrers->by_target, target)
                                   : node_at(referrers, *cursor)->next;
    if (number != 0) {
        *cursor = number;
        *referrer = node_at(referrers, number)->referrer;
    }
    return number != 0;
}

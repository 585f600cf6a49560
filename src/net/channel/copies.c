#include "net/channel/copies.h"

#include "sdk/bytes.h"

#define LENGTH_SIZE 4

bool qn_net_copies_have_room(const net_copies *copies, qn_bytes message) {
    return LENGTH_SIZE + message.length <= copies->bytes.capacity - copies->bytes.count;
}

bool qn_net_copies_stage(const qn_world *world, net_copies *copies, qn_bytes message) {
    if (!qn_net_copies_have_room(copies, message)) {
        net_shift(&copies->bytes, copies->start);
        copies->start = 0;
        // Half is left free, or a steady sender would move all the copies at every message.
        size_t needed = copies->bytes.count + LENGTH_SIZE + message.length;
        if (!qn_vector_reserve(world, &copies->bytes, 2 * needed)) {
            return false;
        }
    }
    uint8_t *end = copies->bytes.items + copies->bytes.count;
    qn_store_little(end, message.length, LENGTH_SIZE);
    memcpy(end + LENGTH_SIZE, message.data, message.length);
    return true;
}

void qn_net_copies_commit(net_copies *copies) {
    copies->bytes.count += LENGTH_SIZE + qn_load_u32(copies->bytes.items + copies->bytes.count);
    copies->count++;
    assert(copies->bytes.count <= copies->bytes.capacity);
}

qn_bytes qn_net_copies_oldest(const net_copies *copies) {
    assert(copies->count > 0);
    const uint8_t *oldest = copies->bytes.items + copies->start;
    return (qn_bytes){oldest + LENGTH_SIZE, qn_load_u32(oldest)};
}

void qn_net_copies_keep(net_copies *copies, uint32_t count) {
    assert(count <= copies->count);
    for (; copies->count > count; copies->count--) {
        copies->start += LENGTH_SIZE + (uint32_t)qn_net_copies_oldest(copies).length;
    }
}

void qn_net_copies_clear(const qn_world *world, net_copies *copies) {
    qn_memory_free(world, copies->bytes.items);
    *copies = (net_copies){0};
}

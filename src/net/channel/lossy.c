// The simulated link, which loses, repeats and delays datagrams. It holds them in a binary heap.
#include "net/codec/vectors.h"

#include <math.h>

#define MOST_HELD 65536
#define LONGEST_QUEUE 1.0 // seconds, by default

typedef struct held_datagram {
    double due;
    uint64_t order;
    uint8_t *bytes;
    size_t length;
} held_datagram;

struct qn_lossy {
    const qn_world *world;
    qn_lossy_desc conditions;
    uint64_t random;
    uint64_t sent;
    double busy_until;
    double now; // of the last send or receive
    qn_lossy_stats stats;
    QN_VECTOR(held_datagram) heap; // soonest first
    uint8_t *given;
};

// SplitMix64, as a fraction below one.
static double draw(qn_lossy *lossy) {
    uint64_t bits = lossy->random += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (double)((bits ^ bits >> 31) >> 11) / (double)(UINT64_C(1) << 53);
}

qn_status qn_lossy_set(qn_lossy *lossy, const qn_lossy_desc *desc) {
    if (lossy == NULL) {
        return QN_ERROR_INVALID;
    }
    qn_lossy_desc given = desc != NULL ? *desc : (qn_lossy_desc){0};
    const char *names[] = {"loss", "repeats", "delay", "jitter", "bytes_per_second", "queue_bytes"};
    double values[] = {given.loss,   given.repeats,          given.delay,
                       given.jitter, given.bytes_per_second, given.queue_bytes};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        if (!isfinite(values[i]) || values[i] < 0 || (i < 2 && values[i] > 1)) {
            return qn_fail(lossy->world, QN_ERROR_INVALID, "a lossy link's %s must be %s", names[i],
                           i < 2 ? "from 0 to 1" : "finite and not negative");
        }
    }
    lossy->conditions = given;
    return QN_OK;
}

qn_lossy *qn_lossy_create(const qn_world *world, const qn_lossy_desc *desc) {
    qn_lossy *lossy = qn_memory_zeroed(world, sizeof *lossy);
    if (lossy == NULL) {
        return NULL;
    }
    qn_world_retain(world);
    *lossy = (qn_lossy){
        .world = world, .random = desc != NULL ? desc->seed : 0, .busy_until = -(double)INFINITY};
    if (qn_lossy_set(lossy, desc) != QN_OK) {
        qn_lossy_destroy(lossy);
        return NULL;
    }
    return lossy;
}

void qn_lossy_destroy(qn_lossy *lossy) {
    if (lossy == NULL) {
        return;
    }
    const qn_world *world = lossy->world;
    for (uint32_t i = 0; i < lossy->heap.count; i++) {
        qn_memory_free(world, lossy->heap.items[i].bytes);
    }
    qn_memory_free(world, lossy->heap.items);
    qn_memory_free(world, lossy->given);
    qn_memory_free(world, lossy);
    qn_world_release(world);
}

static bool is_sooner(const held_datagram *a, const held_datagram *b) {
    return a->due != b->due ? a->due < b->due : a->order < b->order;
}

static bool hold(qn_lossy *lossy, double due, qn_bytes datagram) {
    held_datagram held = {due, lossy->sent++, NULL, datagram.length};
    if (!qn_vector_reserve_more(lossy->world, &lossy->heap, 1) ||
        (held.bytes = qn_memory_zeroed(lossy->world, datagram.length)) == NULL) {
        return false;
    }
    if (datagram.length > 0) {
        memcpy(held.bytes, datagram.data, datagram.length);
    }
    held_datagram *heap = lossy->heap.items;
    uint32_t at = lossy->heap.count++;
    for (; at > 0 && is_sooner(&held, &heap[(at - 1) / 2]); at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = held;
    return true;
}

static bool is_queue_full(const qn_lossy *lossy) {
    const qn_lossy_desc *conditions = &lossy->conditions;
    double longest = LONGEST_QUEUE;
    if (conditions->queue_bytes > 0) {
        longest = conditions->queue_bytes / conditions->bytes_per_second;
    }
    return lossy->busy_until - lossy->now > longest;
}

qn_status qn_lossy_send(qn_lossy *lossy, double now, qn_bytes datagram) {
    if (lossy == NULL) {
        return QN_ERROR_INVALID;
    }
    if (!isfinite(now) || (datagram.data == NULL && datagram.length > 0)) {
        return qn_fail(lossy->world, QN_ERROR_INVALID, "%s",
                       isfinite(now) ? "the datagram is null" : "the time must be a finite number");
    }
    const qn_lossy_desc *conditions = &lossy->conditions;
    lossy->now = now;
    if (conditions->bytes_per_second > 0) {
        if (is_queue_full(lossy)) {
            lossy->stats.datagrams_dropped++;
            return QN_OK;
        }
        now =
            QN_MAX(now, lossy->busy_until) + (double)datagram.length / conditions->bytes_per_second;
        lossy->busy_until = now;
    }
    lossy->stats.bytes_carried += datagram.length;
    if (draw(lossy) < conditions->loss) {
        return QN_OK;
    }
    int copies = draw(lossy) < conditions->repeats ? 2 : 1;
    for (; copies > 0 && lossy->heap.count < MOST_HELD; copies--) {
        if (!hold(lossy, now + conditions->delay + conditions->jitter * draw(lossy), datagram)) {
            return qn_last_failure(lossy->world);
        }
    }
    return QN_OK;
}

bool qn_lossy_receive(qn_lossy *lossy, double now, qn_bytes *datagram) {
    if (lossy == NULL) {
        return false;
    }
    lossy->now = now;
    if (lossy->heap.count == 0 || !(lossy->heap.items[0].due <= now)) {
        return false;
    }
    held_datagram *heap = lossy->heap.items;
    qn_memory_free(lossy->world, lossy->given);
    lossy->given = heap[0].bytes;
    *datagram = (qn_bytes){heap[0].bytes, heap[0].length};
    held_datagram last = heap[--lossy->heap.count];
    uint32_t at = 0;
    for (uint32_t child; (child = at * 2 + 1) < lossy->heap.count; at = child) {
        if (child + 1 < lossy->heap.count && is_sooner(&heap[child + 1], &heap[child])) {
            child++;
        }
        if (!is_sooner(&heap[child], &last)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = last;
    return true;
}

qn_lossy_stats qn_lossy_get_stats(const qn_lossy *lossy) {
    if (lossy == NULL) {
        return (qn_lossy_stats){0};
    }
    qn_lossy_stats stats = lossy->stats;
    if (lossy->busy_until > lossy->now) {
        stats.queueing = lossy->busy_until - lossy->now;
    }
    return stats;
}

#include "net/server/realtime/past.h"

#include "net/realtime/timeline.h"

#include <math.h>

#define STALE_AT_ONCE 8 // moments that are dropped together, so that few are moved for each

bool qn_net_server_blends(qn_server *server) {
    net_server_realtime *realtime = server->realtime;
    for (uint32_t i = 0; i < realtime->declared.interpolated_count; i++) {
        if (!qn_net_blend_make(server->world, &server->types.schema,
                               &realtime->declared.desc.interpolated[i], &realtime->blends[i])) {
            return false;
        }
    }
    return true;
}

static void drop_oldest(qn_server *server, net_past *past, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        net_release(&server->pool, past->moments.items[i].version);
    }
    net_shift(&past->moments, count);
}

static void forget(qn_server *server, net_past *past) {
    drop_oldest(server, past, past->moments.count);
    qn_vector_free(server->world, &past->moments);
    net_replace(&server->pool, &past->last, NULL);
}

void qn_net_past_clear(qn_server *server) {
    net_server_realtime *realtime = server->realtime;
    for (uint32_t slot = 0; slot < realtime->pasts.capacity; slot++) {
        forget(server, &realtime->pasts.items[slot]);
    }
    realtime->first_kept = 0;
}

static double window_ticks(const net_server_realtime *realtime) {
    return fmax(realtime->declared.desc.max_lag, 0) / realtime->declared.desc.step;
}

static bool has_moved(const net_server_realtime *realtime, const net_version *from,
                      const net_version *to) {
    for (uint32_t i = 0; i < realtime->declared.interpolated_count; i++) {
        uint32_t item = realtime->blends[i].item;
        if (!net_same_section(net_find_section(from, item), net_find_section(to, item))) {
            return true;
        }
    }
    return false;
}

// `oldest` is the first capture that anyone may still look back to.
static bool record(qn_server *server, net_past *past, const net_subject *subject, double oldest) {
    if (past->life != subject->life || subject->version == NULL) {
        forget(server, past);
        past->life = subject->life;
    }
    if (subject->version != NULL && has_moved(server->realtime, past->last, subject->version)) {
        if (past->moments.count > STALE_AT_ONCE &&
            (double)past->moments.items[STALE_AT_ONCE].tick <= oldest) {
            drop_oldest(server, past, STALE_AT_ONCE);
        }
        if (!qn_vector_reserve_more(server->world, &past->moments, 1)) {
            return false;
        }
        qn_vector_append(&past->moments,
                         (net_moment){server->capture.tick, net_hold(subject->version)});
    }
    net_replace(&server->pool, &past->last, net_hold(subject->version));
    return true;
}

static bool record_all(qn_server *server) {
    net_server_realtime *realtime = server->realtime;
    if (!qn_net_server_blends(server) ||
        !qn_vector_reserve(server->world, &realtime->pasts, server->subjects.capacity)) {
        return false;
    }
    double oldest = (double)server->capture.tick - window_ticks(realtime) - 1;
    for (uint32_t slot = 0; slot < server->subjects.capacity; slot++) {
        const net_subject *subject = net_subject_at(server, slot);
        net_past *past = &realtime->pasts.items[slot];
        // A version that is held is never overwritten, so the same address means no change.
        if (subject->version != past->last && !record(server, past, subject, oldest)) {
            return false;
        }
    }
    return true;
}

bool qn_net_past_record(qn_server *server) {
    net_server_realtime *realtime = server->realtime;
    if (realtime->declared.interpolated_count == 0 || realtime->declared.desc.max_lag < 0) {
        return true;
    }
    // Versions of an earlier schema cannot be read under this one.
    if (realtime->restarts != server->capture.restarts) {
        realtime->restarts = server->capture.restarts;
        qn_net_past_clear(server);
    }
    if (!record_all(server)) {
        qn_net_past_clear(server);
        return false;
    }
    if (realtime->first_kept == 0) {
        realtime->first_kept = server->capture.tick;
    }
    return true;
}

double qn_net_time_seen(const qn_peer *peer) {
    const qn_server *server = peer->server;
    const net_server_realtime *realtime = server->realtime;
    double newest = (double)server->capture.tick;
    if (realtime == NULL || realtime->first_kept == 0 || peer->player.shown == 0) {
        return newest;
    }
    double oldest = fmax(newest - window_ticks(realtime), (double)realtime->first_kept);
    return fmin(fmax((double)peer->player.shown / NET_TICK_PARTS, oldest), newest);
}

// How many of the moments are of that capture or an earlier one.
static uint32_t count_until(const net_past *past, uint64_t tick) {
    uint32_t low = 0;
    uint32_t high = past->moments.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (past->moments.items[middle].tick <= tick) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool qn_net_past_pose(const qn_server *server, uint32_t slot, const net_blend *blend, double time,
                      net_pose *pose) {
    const net_past *past = &server->realtime->pasts.items[slot];
    uint64_t tick = (uint64_t)time;
    uint32_t count = count_until(past, tick);
    if (count == 0 || !qn_net_pose_in(blend, past->moments.items[count - 1].version, pose)) {
        return false;
    }
    net_pose next;
    if (count < past->moments.count && past->moments.items[count].tick == tick + 1 &&
        qn_net_pose_in(blend, past->moments.items[count].version, &next)) {
        *pose = qn_net_pose_between(blend, pose, &next, time - (double)tick, 1);
    }
    return true;
}

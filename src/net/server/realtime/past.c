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
    past->moved_tick = 0;
    past->rest_tick = 0;
    past->first_move = 0;
}

void qn_net_past_clear(qn_server *server) {
    net_server_realtime *realtime = server->realtime;
    for (uint32_t slot = 0; slot < realtime->pasts.capacity; slot++) {
        forget(server, &realtime->pasts.items[slot]);
        realtime->pasts.items[slot].is_recent = false;
    }
    realtime->recent.count = 0;
    realtime->first_kept = 0;
}

static bool note(qn_server *server, const qn_entity *entities, size_t count) {
    net_server_realtime *realtime = server->realtime;
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = qn_entity_slot(entities[i]);
        if (!qn_vector_reserve(server->world, &realtime->pasts, (size_t)slot + 1)) {
            return false;
        }
        net_past *past = &realtime->pasts.items[slot];
        if (!past->is_recent && !qn_vector_push(server->world, &realtime->recent, slot)) {
            return false;
        }
        past->is_recent = true;
        past->entity = entities[i];
    }
    return true;
}

static bool note_subject(qn_server *server, uint32_t slot) {
    const net_subject *subject = net_subject_at(server, slot);
    return subject->entity == 0 || note(server, &subject->entity, 1);
}

static uint32_t interpolated_count(const qn_server *server) {
    return server->realtime != NULL ? server->realtime->declared.interpolated_count : 0;
}

bool qn_net_past_note_rows(qn_server *server, qn_component component, const qn_entity *entities,
                           size_t count) {
    for (uint32_t i = 0; i < interpolated_count(server); i++) {
        if (server->realtime->declared.interpolated[i].id == component.id) {
            return note(server, entities, count);
        }
    }
    return true;
}

bool qn_net_past_note_pending(qn_server *server) {
    if (interpolated_count(server) == 0) {
        return true;
    }
    for (uint32_t i = 0; i < server->capture.pending.count; i++) {
        if (!note_subject(server, server->capture.pending.items[i])) {
            return false;
        }
    }
    return true;
}

// Either way the changes are consumed.
static bool read_changed(qn_server *server, bool notes) {
    const net_server_realtime *realtime = server->realtime;
    for (uint32_t i = 0; i < realtime->declared.interpolated_count; i++) {
        qn_iter it = qn_query_iter(realtime->changed[i]);
        while (qn_next(&it)) {
            if (notes && !note(server, it.entities, it.count)) {
                qn_iter_end(&it);
                return false;
            }
        }
        if (it.status != QN_OK) {
            return false;
        }
    }
    return true;
}

bool qn_net_past_note_uncaptured(qn_server *server) {
    return read_changed(server, true);
}

static double window_ticks(const net_server_realtime *realtime) {
    return fmax(realtime->declared.desc.max_lag, 0) / realtime->declared.desc.step;
}

static bool differs_in(const net_blend *blend, const net_version *from, const net_version *to) {
    const uint64_t *before = net_find_section(from, blend->item).cells;
    const uint64_t *after = net_find_section(to, blend->item).cells;
    if (before == NULL || after == NULL) {
        return before != after;
    }
    for (uint32_t i = 0; i < blend->count; i++) {
        const net_float *field = &blend->floats[i];
        if (!net_same_cells(before + field->cell, after + field->cell, field->node.cells)) {
            return true;
        }
    }
    return false;
}

// `is_public` says whether every viewer can see the move.
static bool has_moved(const qn_server *server, const net_version *from, const net_version *to,
                      bool *is_public) {
    const net_server_realtime *realtime = server->realtime;
    bool differs = false;
    *is_public = false;
    for (uint32_t i = 0; i < realtime->declared.interpolated_count; i++) {
        const net_blend *blend = &realtime->blends[i];
        if (differs_in(blend, from, to)) {
            differs = true;
            *is_public |= !server->types.schema.items.items[blend->item].is_owner_only;
        }
    }
    return differs;
}

static const net_moment *last_moment(const net_past *past) {
    return past->moments.count > 0 ? &past->moments.items[past->moments.count - 1] : NULL;
}

// Peers are told when a rest ended, so only what all of them see may count.
static void note_public_move(net_past *past, uint64_t tick, const net_version *version) {
    if (past->moved_tick != 0 && past->moved_tick < tick - 1) {
        past->rest_tick = tick - 1;
        past->first_move = version->id;
    }
    past->moved_tick = tick;
}

// `oldest` is the first capture that anyone may still look back to.
static bool record(qn_server *server, uint32_t slot, double oldest) {
    net_past *past = &server->realtime->pasts.items[slot];
    if (slot >= server->subjects.capacity || net_subject_at(server, slot)->version == NULL) {
        forget(server, past);
        return true;
    }
    const net_subject *subject = net_subject_at(server, slot);
    if (past->life != subject->life) {
        forget(server, past);
        past->life = subject->life;
    }
    const net_moment *last = last_moment(past);
    bool is_public;
    if (!has_moved(server, last != NULL ? last->version : NULL, subject->version, &is_public)) {
        return true;
    }
    if (is_public) {
        note_public_move(past, server->capture.tick, subject->version);
    }
    if (!net_keeps_past(server->realtime)) {
        drop_oldest(server, past, past->moments.count);
    } else if (past->moments.count > STALE_AT_ONCE &&
               (double)past->moments.items[STALE_AT_ONCE].tick <= oldest) {
        drop_oldest(server, past, STALE_AT_ONCE);
    }
    if (!qn_vector_reserve_more(server->world, &past->moments, 1)) {
        return false;
    }
    qn_vector_append(&past->moments,
                     (net_moment){server->capture.tick, net_hold(subject->version)});
    return true;
}

// What has rested for the whole window leaves the list, and keeps only its last moment.
static bool record_recent(qn_server *server) {
    net_server_realtime *realtime = server->realtime;
    double oldest = (double)server->capture.tick - window_ticks(realtime) - 1;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < realtime->recent.count; i++) {
        uint32_t slot = realtime->recent.items[i];
        if (!record(server, slot, oldest)) {
            return false;
        }
        net_past *past = &realtime->pasts.items[slot];
        const net_moment *last = last_moment(past);
        past->is_recent = last != NULL && (double)last->tick > oldest;
        if (past->is_recent) {
            realtime->recent.items[kept++] = slot;
        } else if (last != NULL) {
            drop_oldest(server, past, past->moments.count - 1);
        }
    }
    realtime->recent.count = kept;
    return true;
}

static bool record_all(qn_server *server) {
    const net_server_realtime *realtime = server->realtime;
    if (realtime->first_kept == 0) {
        for (uint32_t slot = 0; slot < server->subjects.capacity; slot++) {
            if (!note_subject(server, slot)) {
                return false;
            }
        }
    }
    if (net_keeps_past(realtime) && !read_changed(server, false)) {
        return false;
    }
    return qn_net_server_blends(server) && record_recent(server);
}

bool qn_net_past_record(qn_server *server) {
    net_server_realtime *realtime = server->realtime;
    if (realtime->declared.interpolated_count == 0) {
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
    assert(past->is_recent);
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

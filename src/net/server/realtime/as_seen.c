// Lag compensation: moving the world's values back to what a peer saw, and forward again.
//
// Only values are written, in place, so it may be done in the middle of a loop, and every query,
// index and space follows by itself.
#include "net/server/capture/follow.h"
#include "net/server/realtime/past.h"
#include "sdk/core.h"

#include <math.h>

static bool is_predicted_by(const qn_peer *peer, qn_entity entity) {
    return peer->server->realtime->declared.predicted != NULL &&
           qn_has(peer->server->world, entity, NetPredicted) &&
           qn_server_owner(peer->server, entity) == peer;
}

// False if the entity is to stay as it is.
static bool find_pose_seen(const qn_peer *peer, qn_entity entity, const net_blend *blend,
                           double time, net_pose *pose) {
    const qn_server *server = peer->server;
    const net_server_realtime *realtime = server->realtime;
    // A resource is never delayed.
    if (is_predicted_by(peer, entity) || qn_has(server->world, entity, IsResource)) {
        return false;
    }
    if (net_is_subject(server, entity, qn_incarnation(server->world, entity))) {
        if (qn_net_past_pose(server, qn_entity_slot(entity), blend, time, pose)) {
            return true;
        }
    } else if (realtime->selected != NULL &&
               qn_query_match(realtime->selected, entity, NULL) != QN_MATCH_YES) {
        return false; // no client is ever sent it
    }
    for (uint32_t i = 0; i < blend->count; i++) {
        pose->at[i] = NAN;
    }
    return true;
}

static bool move_back(const qn_peer *peer, qn_entity entity, uint32_t index, double time) {
    qn_world *world = peer->server->world;
    net_server_realtime *realtime = peer->server->realtime;
    const net_blend *blend = &realtime->blends[index];
    net_pose present;
    net_pose seen;
    if (!qn_net_pose_of(world, blend, entity, &present) ||
        !find_pose_seen(peer, entity, blend, time, &seen) ||
        qn_net_same_pose(blend, &present, &seen) ||
        qn_query_match(realtime->holders[index], entity, NULL) != QN_MATCH_YES) {
        return true;
    }
    if (!qn_vector_reserve_more(world, &realtime->moved, 1) ||
        !qn_vector_reserve_more(world, &realtime->moved_floats, (size_t)2 * blend->count) ||
        !qn_net_pose_write(world, blend, entity, &seen)) {
        return false;
    }
    double *floats = realtime->moved_floats.items + realtime->moved_floats.count;
    memcpy(floats, present.at, blend->count * sizeof *floats);
    memcpy(floats + blend->count, seen.at, blend->count * sizeof *floats);
    realtime->moved_floats.count += 2 * blend->count;
    qn_vector_append(&realtime->moved, (net_moved){entity, index});
    return true;
}

static bool move_all_back(const qn_peer *peer) {
    const net_server_realtime *realtime = peer->server->realtime;
    double time = qn_net_time_seen(peer);
    for (uint32_t i = 0; i < realtime->recent.count; i++) {
        qn_entity entity = realtime->pasts.items[realtime->recent.items[i]].entity;
        for (uint32_t index = 0; index < realtime->declared.interpolated_count; index++) {
            if (!move_back(peer, entity, index, time)) {
                return false;
            }
        }
    }
    return true;
}

// A sum with the NaN that stood for absence may be another NaN, which the game did not mean.
static bool is_as_written(double found, double written) {
    return qn_net_same_float(found, written) || (isnan(found) && isnan(written));
}

static bool move_all_forward(qn_server *server) {
    net_server_realtime *realtime = server->realtime;
    const double *floats = realtime->moved_floats.items;
    bool done = true;
    for (uint32_t i = 0; i < realtime->moved.count; i++) {
        net_moved moved = realtime->moved.items[i];
        const net_blend *blend = &realtime->blends[moved.blend];
        net_pose pose;
        if (qn_net_pose_of(server->world, blend, moved.entity, &pose)) {
            for (uint32_t at = 0; at < blend->count; at++) {
                // What the game has written meanwhile stays.
                if (is_as_written(pose.at[at], floats[blend->count + at])) {
                    pose.at[at] = floats[at];
                }
            }
            done = qn_net_pose_write(server->world, blend, moved.entity, &pose) && done;
        }
        floats += (size_t)2 * blend->count;
    }
    realtime->moved.count = 0;
    realtime->moved_floats.count = 0;
    return done;
}

// A change of schema, or a capture that failed, leaves no past until the next capture.
static bool has_past_for(const qn_server *server, const qn_peer *peer) {
    return peer != NULL && peer->player.shown != 0 && server->realtime->first_kept != 0 &&
           net_keeps_past(server->realtime) && server->capture.is_complete;
}

static qn_status call_in_past(qn_server *server, qn_peer *peer, qn_status (*call)(void *context),
                              void *context) {
    const qn_world *world = server->world;
    bool is_ready = qn_net_server_follow(server);
    if (is_ready && has_past_for(server, peer)) {
        is_ready = qn_net_server_blends(server) && qn_net_past_note_uncaptured(server) &&
                   move_all_back(peer);
    }
    qn_status status = is_ready ? call(context) : qn_last_failure(world);
    return net_first_failure(status, qn_net_status(world, move_all_forward(server)));
}

qn_status qn_server_as_seen(qn_server *server, qn_peer *peer, qn_status (*call)(void *context),
                            void *context) {
    if (server == NULL) {
        return QN_ERROR_INVALID;
    }
    if (qn_world_need_exclusive(server->world, "look back") != QN_OK) {
        return QN_ERROR_STATE;
    }
    net_server_realtime *realtime = server->realtime;
    if (call == NULL || (peer != NULL && peer->server != server)) {
        return qn_fail(server->world, QN_ERROR_INVALID,
                       "cannot look back: it takes a function, and a peer of this server");
    }
    if (realtime == NULL || realtime->declared.interpolated_count == 0) {
        return qn_fail(server->world, QN_ERROR_STATE,
                       "cannot look back: the server has declared nothing as interpolated");
    }
    if (realtime->is_looking_back) {
        return qn_fail(server->world, QN_ERROR_STATE, "cannot look back from the past");
    }
    qn_server_retain(server);
    realtime->is_looking_back = true;
    qn_status status = call_in_past(server, peer, call, context);
    realtime->is_looking_back = false;
    qn_server_destroy(server);
    return status;
}

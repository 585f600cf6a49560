#include "net/client/realtime/smooth.h"

#include "net/client/predict.h"

bool qn_net_smooth_undo(qn_client *client) {
    net_client_realtime *realtime = client->realtime;
    for (uint32_t i = 0; i < realtime->tracks.count; i++) {
        net_track *track = &realtime->tracks.items[i];
        const net_blend *blend = &realtime->blends[track->blend];
        net_pose pose;
        if (!track->is_shown || !qn_net_pose_of(client->world, blend, track->entity, &pose)) {
            continue;
        }
        // Whatever else has been written since, by the game or by a restore, stays.
        if (qn_net_same_pose(blend, &pose, &track->shown) &&
            !qn_net_pose_write(client->world, blend, track->entity, &track->exact)) {
            return false;
        }
        track->is_shown = false;
    }
    return true;
}

static void drop_unused(net_client_realtime *realtime) {
    for (uint32_t i = realtime->tracks.count; i-- > 0;) {
        net_track *track = &realtime->tracks.items[i];
        if (track->is_used) {
            continue;
        }
        qn_id_map_set(&realtime->tracks_by_name, track->name, 0);
        if (i < --realtime->tracks.count) {
            *track = realtime->tracks.items[realtime->tracks.count];
            qn_id_map_set(&realtime->tracks_by_name, track->name, i + UINT64_C(1));
        }
    }
}

static void mark_unused(net_client_realtime *realtime) {
    for (uint32_t i = 0; i < realtime->tracks.count; i++) {
        realtime->tracks.items[i].is_used = false;
    }
}

void qn_net_smooth_forget(qn_client *client) {
    mark_unused(client->realtime);
    drop_unused(client->realtime);
}

// A new one is at rest at `pose`. Null on failure.
static net_track *need_track(qn_client *client, qn_entity entity, uint32_t blend,
                             const net_pose *pose) {
    net_client_realtime *realtime = client->realtime;
    const NetPredicted *predicted = qn_get(client->world, entity, NetPredicted);
    uint64_t name = qn_net_mix(predicted != NULL ? predicted->key : entity, blend);
    uint64_t found = qn_id_map_get(&realtime->tracks_by_name, name);
    // A clone has its original's key.
    if (found != 0 && realtime->tracks.items[found - 1].is_used) {
        name = qn_net_mix(name, entity);
        found = qn_id_map_get(&realtime->tracks_by_name, name);
    }
    if (found == 0) {
        net_track track = {.name = name, .blend = blend, .previous = *pose, .exact = *pose};
        if (!qn_id_map_reserve(client->world, &realtime->tracks_by_name, 1) ||
            !qn_vector_push(client->world, &realtime->tracks, track)) {
            return NULL;
        }
        found = realtime->tracks.count;
        qn_id_map_set(&realtime->tracks_by_name, name, found);
    }
    net_track *track = &realtime->tracks.items[found - 1];
    track->entity = entity;
    track->is_used = true;
    return track;
}

// `pose` is what the world has now.
typedef void track_visitor(const net_client_realtime *realtime, net_track *track,
                           const net_pose *pose);

// Leaves just one track for each interpolated component of each predicted entity.
static bool visit_tracks(qn_client *client, track_visitor *visit) {
    net_client_realtime *realtime = client->realtime;
    if (realtime->declared.desc.exact || realtime->declared.interpolated_count == 0) {
        return true;
    }
    if (!qn_net_list_predicted(client, &realtime->predicted)) {
        return false;
    }
    mark_unused(realtime);
    for (uint32_t i = 0; i < realtime->predicted.count; i++) {
        qn_entity entity = realtime->predicted.items[i];
        for (uint32_t blend = 0; blend < realtime->declared.interpolated_count; blend++) {
            net_pose pose = {{0}};
            if (!qn_net_pose_of(client->world, &realtime->blends[blend], entity, &pose)) {
                continue;
            }
            net_track *track = need_track(client, entity, blend, &pose);
            if (track == NULL) {
                return false;
            }
            visit(realtime, track, &pose);
        }
    }
    drop_unused(realtime);
    return true;
}

// A quaternion and its negative are one rotation, but their differences from a third are not.
static void match_signs(const net_blend *blend, net_track *track, const net_pose *pose) {
    for (uint32_t first = 0; first < blend->count; first++) {
        if (blend->floats[first].motion != NET_ROTATION) {
            continue;
        }
        double sign = qn_net_nearer_sign(pose, &track->exact, first);
        for (uint32_t i = first; i < first + 4; i++) {
            track->previous.at[i] *= sign;
            track->exact.at[i] *= sign;
            track->error.at[i] *= sign;
        }
        first += 3;
    }
}

// Both ticks move by the correction and the error by its opposite, so what is drawn stays put.
static void correct(const net_client_realtime *realtime, net_track *track, const net_pose *pose) {
    const net_blend *blend = &realtime->blends[track->blend];
    if (qn_net_same_pose(blend, &track->exact, pose)) {
        return;
    }
    if (qn_net_is_teleport(blend, &track->exact, pose, 1)) {
        track->previous = *pose;
        track->exact = *pose;
        track->fading = 0;
        track->error = (net_pose){{0}};
        return;
    }
    match_signs(blend, track, pose);
    for (uint32_t i = 0; i < blend->count; i++) {
        if (qn_net_same_float(track->exact.at[i], pose->at[i])) {
            continue;
        }
        double change = pose->at[i] - track->exact.at[i];
        track->previous.at[i] += change;
        if (blend->floats[i].motion == NET_ANGLE) {
            change = qn_net_short_turn(0, change);
        }
        track->error.at[i] -= change;
    }
    qn_net_pose_normalise(blend, &track->previous);
    track->exact = *pose;
    track->fading = realtime->declared.desc.smoothing;
}

bool qn_net_smooth_correction(qn_client *client) {
    return visit_tracks(client, correct);
}

static void take_exact(const net_client_realtime *realtime, net_track *track,
                       const net_pose *pose) {
    match_signs(&realtime->blends[track->blend], track, pose);
    track->exact = *pose;
}

static void take_previous(const net_client_realtime *realtime, net_track *track,
                          const net_pose *pose) {
    take_exact(realtime, track, pose);
    track->previous = *pose;
}

bool qn_net_smooth_tick(qn_client *client) {
    return visit_tracks(client, take_previous);
}

// The error falls in a straight line, and so is wholly gone in its time.
static void add_error(const net_blend *blend, net_track *track, double seconds) {
    if (track->fading <= seconds) {
        track->fading = 0;
        track->error = (net_pose){{0}};
        return;
    }
    double share = 1 - seconds / track->fading;
    track->fading -= seconds;
    for (uint32_t i = 0; i < blend->count; i++) {
        track->error.at[i] *= share;
        track->shown.at[i] += track->error.at[i];
    }
    qn_net_pose_normalise(blend, &track->shown);
}

bool qn_net_smooth_show(qn_client *client, double fraction, double seconds) {
    net_client_realtime *realtime = client->realtime;
    if (!visit_tracks(client, take_exact)) {
        return false;
    }
    for (uint32_t i = 0; i < realtime->tracks.count; i++) {
        net_track *track = &realtime->tracks.items[i];
        const net_blend *blend = &realtime->blends[track->blend];
        track->shown = qn_net_pose_between(blend, &track->previous, &track->exact, fraction, 1);
        add_error(blend, track, seconds);
        if (!qn_net_pose_write(client->world, blend, track->entity, &track->shown)) {
            return false;
        }
        track->is_shown = true;
    }
    return true;
}

#include "net/client/realtime/interpolate.h"

#include "net/client/apply/apply.h"
#include "net/client/delay.h"
#include "net/client/receive.h"

#define SPARE_TICKS 1 // beyond what the recent datagrams called for
// A replica keeps NET_MAX_BASELINES versions, so what is on show must stay nearer than that.
#define MOST_DELAY 48
#define FORCED_DELAY 60

// The time is one that the server can be told exactly.
static void show_until(qn_client *client, double time) {
    time = floor(fmin(time, (double)NET_MOST_TICKS) * NET_TICK_PARTS) / NET_TICK_PARTS;
    client->delay.shown = fmax(client->delay.shown, time);
    NET_FOR_LISTED(replica, client, NET_DELAYED) {
        if (replica->history.count == 0) {
            continue;
        }
        if (replica->leaves_at != 0 && (double)replica->leaves_at <= client->delay.shown) {
            qn_net_mark_leaving(client, replica);
        } else if (net_is_delayed(replica) && !net_is_early(client, replica) &&
                   replica->history.items[qn_net_due_version(client, replica)].version !=
                       replica->applied) {
            net_enlist(client, NET_DUE, replica);
        }
    }
}

void qn_net_hear_tick(qn_client *client, uint64_t before) {
    net_client_realtime *realtime = client->realtime;
    double newest = (double)client->channel.stats.tick;
    // A game that draws no frames for a while, as when it is minimised, must not pile up the past.
    if (newest - client->delay.shown > FORCED_DELAY) {
        show_until(client, newest - MOST_DELAY);
    }
    double step = net_step_of(realtime);
    if (step != 0) {
        // Until now, nothing later than `before` could have been shown.
        double had = before != 0 ? (double)before : newest - 1;
        qn_net_timeline_sample(&realtime->timing.behind, net_local_time(client) - had,
                               net_far_ticks(step));
    }
}

static bool write_between(qn_client *client, const net_replica *replica, const net_kept *next) {
    const net_client_realtime *realtime = client->realtime;
    for (uint32_t i = 0; i < realtime->declared.interpolated_count; i++) {
        const net_blend *blend = &realtime->blends[i];
        net_pose pose;
        net_pose to;
        if (!qn_net_pose_in(blend, replica->applied, &pose)) {
            continue;
        }
        if (next != NULL && qn_net_pose_in(blend, next->version, &to)) {
            double start = (double)next->tick - next->span;
            double fraction = (client->delay.shown - start) / next->span;
            pose = qn_net_pose_between(blend, &pose, &to, fraction, next->span);
        }
        if (!qn_net_pose_write(client->world, blend, replica->copy.local, &pose)) {
            return false;
        }
    }
    return true;
}

// It is written even at its last version, as applying that leaves alone a section that is the same
// as before, whatever was drawn in between. `is_waiting` says whether more is to come.
static bool show(qn_client *client, const net_replica *replica, bool *is_waiting) {
    *is_waiting = replica->leaves_at != 0;
    if (!net_is_delayed(replica) || replica->history.count == 0) {
        return true;
    }
    if (net_living(client, replica) == 0) {
        *is_waiting |= replica->copy.local == 0;
        return true;
    }
    uint32_t after = qn_net_due_version(client, replica) + 1;
    const net_kept *next = after < replica->history.count ? &replica->history.items[after] : NULL;
    *is_waiting |= next != NULL;
    return write_between(client, replica, next);
}

static bool show_all(qn_client *client) {
    net_numbers *delayed = &client->replicas.lists[NET_DELAYED];
    uint32_t waiting = 0;
    bool done = true;
    NET_FOR_LISTED(replica, client, NET_DELAYED) {
        bool is_waiting = true;
        done = done && show(client, replica, &is_waiting);
        if (is_waiting || !done) {
            delayed->items[waiting++] = net_index_of(client, replica);
        } else {
            replica->is_listed[NET_DELAYED] = false;
        }
    }
    delayed->count = waiting;
    return done;
}

bool qn_net_interpolate(qn_client *client) {
    net_client_realtime *realtime = client->realtime;
    net_timeline *behind = &realtime->timing.behind;
    double newest = (double)client->channel.stats.tick;
    if (realtime->declared.interpolated_count == 0 || behind->count == 0) {
        return true;
    }
    double step = net_step_of(realtime);
    double now = net_local_time(client);
    double spare = SPARE_TICKS + realtime->declared.desc.min_delay / step;
    qn_net_timeline_move(behind, now, now - behind->distance - spare, net_far_ticks(step));
    // Where the datagrams give out, it waits rather than guesses.
    behind->position = fmin(fmax(behind->position, newest - MOST_DELAY), newest);
    show_until(client, behind->position);
    return qn_net_apply(client) && show_all(client);
}

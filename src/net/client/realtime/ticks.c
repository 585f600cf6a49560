#include "net/client/realtime/ticks.h"

#include "net/client/locals.h"
#include "net/client/predict.h"
#include "net/client/realtime/digest.h"
#include "net/client/realtime/smooth.h"
#include "net/client/schema.h"

#define SPARE_TICKS 1 // by which an input is to be earlier than the recent ones had to be

typedef struct frame {
    qn_client *client;
    qn_status of_systems; // their first failure
} frame;

static const net_item *input_item(const qn_client *client) {
    return qn_net_input_item(client->world, &client->schema, client->realtime->declared.input);
}

// The input is kept as the cells that are sent, so both ends use the same rounded value.
static bool take_input(qn_client *client, qn_value input) {
    net_client_realtime *realtime = client->realtime;
    net_timing *timing = &realtime->timing;
    const net_item *item = input_item(client);
    if (item == NULL) {
        return false;
    }
    if (realtime->inputs.fingerprint != item->fingerprint) {
        timing->has_pending = false;
        timing->is_fresh = false;
        timing->first_to_send = timing->tick + 1;
    }
    if (!qn_net_inputs_suit(client->world, &realtime->inputs, item)) {
        return false;
    }
    uint64_t cells[NET_MAX_INPUT_CELLS];
    const void *value = input.data != NULL ? input.data : item->info->type->defaults;
    qn_net_flatten_rows(item->plan, value, 1, cells);
    qn_net_translate(item->plan, cells, client->mailbox.outwards, client);
    qn_net_input_tame(item, cells);
    if (timing->has_pending) {
        qn_net_input_latch(item, cells, timing->pending);
    }
    memcpy(timing->pending, cells, item->cells * sizeof *cells);
    // A press from before the clock ran is not saved up.
    timing->has_pending = timing->ahead.is_running;
    return true;
}

static bool write_input(qn_client *client, uint64_t tick) {
    net_client_realtime *realtime = client->realtime;
    const net_item *item = input_item(client);
    if (item == NULL) {
        return false;
    }
    const uint64_t *cells = qn_net_inputs_find(&realtime->inputs, tick);
    const void *value = item->info->type->defaults;
    if (cells != NULL) {
        qn_net_arena_reset(client->world, &realtime->values);
        net_inflater with = {client->world, &realtime->values, qn_net_to_local, client};
        value = qn_net_inflate(&with, item->plan, cells, NULL);
    }
    if (value == NULL) {
        return false;
    }
    qn_iter it = qn_query_iter(realtime->declared.driven);
    while (qn_next(&it)) {
        size_t count = qn_read(&it, NetPredicted) != NULL ? it.count : 0;
        for (size_t i = 0; i < count; i++) {
            qn_net_input_write(&it, i, item, value);
        }
    }
    return it.status == QN_OK;
}

static bool offer_spawns(qn_client *client, uint64_t tick) {
    net_spawns *spawns = &client->realtime->spawns;
    if (!qn_net_spawns_find_new(client->world, spawns, client->realtime->declared.predicted)) {
        return false;
    }
    for (uint32_t i = spawns->first_new; i < spawns->known.count; i++) {
        net_spawner *spawn = &spawns->known.items[i];
        if (!qn_has(client->world, spawn->entity, NetPredicted) ||
            net_replica_behind(client, spawn->entity) != NULL) {
            continue;
        }
        const net_spawner *spawner = qn_net_spawner_of(spawns, spawn);
        uint64_t source = spawner != NULL ? spawner->predicted.key : 0;
        if (!qn_net_spawns_give_key(client->world, spawns, spawn, tick, source) ||
            qn_client_offer(client, spawn->predicted.key, spawn->entity, true) == 0) {
            // No rewind would undo it, and each replay would add another.
            qn_despawn(client->world, spawn->entity);
            return false;
        }
    }
    return true;
}

static bool note_outcome(qn_client *client, uint64_t tick) {
    net_outcome *outcome = &client->realtime->timing.outcomes[tick % NET_INPUT_WINDOW];
    outcome->tick = tick;
    return qn_net_digest_world(client, &outcome->digest);
}

static bool run_tick(frame *run, uint64_t tick, bool is_replay) {
    qn_client *client = run->client;
    net_client_realtime *realtime = client->realtime;
    const qn_realtime_desc *desc = &realtime->declared.desc;
    if (qn_net_set_tick(client->world, tick, is_replay) != QN_OK || !qn_net_rebind(client) ||
        !write_input(client, tick) ||
        !qn_net_spawns_begin(client->world, &realtime->spawns, realtime->declared.predicted)) {
        return false;
    }
    qn_status status = qn_system_set_run(client->world, desc->set, desc->step);
    run->of_systems = net_first_failure(run->of_systems, status);
    // A system or an observer may have registered a component.
    return offer_spawns(client, tick) && qn_net_rebind(client) && note_outcome(client, tick);
}

static bool rewind_and_replay(frame *run, uint64_t settled) {
    qn_client *client = run->client;
    net_client_realtime *realtime = client->realtime;
    net_timing *timing = &realtime->timing;
    if (timing->tick >= settled && timing->tick - settled <= QN_MAX_PREDICTED_TICKS) {
        realtime->replays += timing->ahead.is_running;
    } else {
        timing->tick = settled;
        timing->first_to_send = settled + 1;
    }
    if (qn_net_set_tick(client->world, settled, true) != QN_OK || !qn_net_rebind(client) ||
        !qn_net_rewind(client) || !qn_net_rebind(client) || !note_outcome(client, settled)) {
        return false;
    }
    for (uint64_t tick = settled + 1; tick <= timing->tick; tick++) {
        if (!run_tick(run, tick, true)) {
            return false;
        }
        realtime->replayed++;
    }
    return true;
}

static bool reconcile(frame *run, uint64_t settled) {
    qn_client *client = run->client;
    net_timing *timing = &client->realtime->timing;
    if (timing->checked == client->connection.settled.stamp && !client->must_replay) {
        return true;
    }
    timing->checked = client->connection.settled.stamp;
    const net_outcome *outcome = &timing->outcomes[settled % NET_INPUT_WINDOW];
    if (!client->must_replay && outcome->tick == settled && settled <= timing->tick &&
        qn_net_was_predicted(client, outcome->digest)) {
        qn_net_forget_old_guesses(client);
        return true;
    }
    bool done = rewind_and_replay(run, settled);
    client->must_replay = false;
    return qn_net_set_tick(client->world, timing->tick, false) == QN_OK && done &&
           qn_net_smooth_correction(client);
}

// A tick that the clock has jumped over is too late to send, so it gets what the server will take.
static void assume_input(net_client_realtime *realtime, uint64_t tick) {
    net_timing *timing = &realtime->timing;
    const uint64_t *last = qn_net_inputs_find(&realtime->inputs, tick - 1);
    timing->first_to_send = tick + 1;
    if (last != NULL && net_is_repeated(tick - timing->last_given, net_step_of(realtime))) {
        memcpy(qn_net_inputs_place(&realtime->inputs, tick), last,
               realtime->inputs.width * sizeof *last);
    }
}

static void give_input(qn_client *client, uint64_t tick) {
    net_client_realtime *realtime = client->realtime;
    net_timing *timing = &realtime->timing;
    uint32_t width = realtime->inputs.width;
    uint64_t *cells = qn_net_inputs_place(&realtime->inputs, tick);
    // The player acted on the last frame, and the time on show has not moved since.
    timing->pending[width - 1] = tick * NET_TICK_PARTS - net_shown_parts(client);
    memcpy(cells, timing->pending, width * sizeof *cells);
    timing->has_pending = false;
    timing->last_given = tick;
    timing->is_fresh = true;
    timing->due_at = timing->ahead.moved_at - (timing->ahead.position - (double)tick);
}

static bool run_due_ticks(frame *run, uint64_t settled) {
    qn_client *client = run->client;
    net_client_realtime *realtime = client->realtime;
    net_timing *timing = &realtime->timing;
    net_timeline *ahead = &timing->ahead;
    if (ahead->count == 0) {
        return true;
    }
    double now = net_local_time(client);
    double before = ahead->position;
    bool has_jumped = qn_net_timeline_move(ahead, now, now + ahead->distance + SPARE_TICKS,
                                           net_far_ticks(net_step_of(realtime)));
    // Without word from the server it stops, which bounds the cost of a replay.
    ahead->position = fmin(fmax(ahead->position, 0), (double)(settled + QN_MAX_PREDICTED_TICKS));
    uint64_t due = (uint64_t)ahead->position;
    // A clock that waits sends no inputs, but must still hear how long to wait.
    if (ahead->position == before) {
        client->channel.news = QN_MAX(client->channel.news, 1);
    }
    while (timing->tick < due) {
        uint64_t tick = ++timing->tick;
        if (has_jumped && tick < due) {
            assume_input(realtime, tick);
        } else {
            give_input(client, tick);
        }
        if ((tick == due && !qn_net_smooth_tick(client)) || !run_tick(run, tick, false)) {
            return false;
        }
    }
    return true;
}

qn_status qn_net_predict(qn_client *client, qn_value input) {
    frame run = {.client = client};
    uint64_t settled = net_settled_tick(client);
    bool done = take_input(client, input) &&
                (settled == 0 || (reconcile(&run, settled) && run_due_ticks(&run, settled)));
    if (!done || settled == 0) {
        client->must_replay = true;
    }
    return done ? run.of_systems : qn_last_failure(client->world);
}

double qn_net_tick_fraction(const qn_client *client) {
    const net_timing *timing = &client->realtime->timing;
    if (!timing->ahead.is_running) {
        return 1;
    }
    return fmin(fmax(timing->ahead.position - (double)timing->tick, 0), 1);
}

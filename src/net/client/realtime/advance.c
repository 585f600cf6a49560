// A client's frame.
#include "net/client/realtime/interpolate.h"
#include "net/client/realtime/smooth.h"
#include "net/client/realtime/ticks.h"
#include "net/client/session.h"

static qn_status check_input(const qn_client *client, qn_value input) {
    const net_declaration *declared = &client->realtime->declared;
    if (input.component.id == 0 && input.data == NULL) {
        return QN_OK;
    }
    if (declared->input.id == 0) {
        return qn_fail(client->world, QN_ERROR_INVALID, "the client has declared no input");
    }
    if (input.component.id != declared->input.id ||
        input.size != qn_component_get_info(client->world, declared->input)->type->size) {
        return qn_fail(client->world, QN_ERROR_INVALID, "the input must be a %s, as registered",
                       declared->desc.input);
    }
    return QN_OK;
}

static bool check_step(const qn_client *client) {
    const net_client_realtime *realtime = client->realtime;
    double here = net_step_of(realtime);
    double there = realtime->timing.server_step;
    if (here == 0 && realtime->timing.has_report) {
        qn_fail(client->world, QN_ERROR_CONFLICT, "neither end has declared a step");
        return false;
    }
    // One end may have worked it out as a float.
    if (there != 0 && fabs(here - there) > there * 1e-6) {
        qn_fail(client->world, QN_ERROR_CONFLICT, "a step is %g seconds there and %g here", there,
                here);
        return false;
    }
    return true;
}

static bool make_blends(qn_client *client) {
    net_client_realtime *realtime = client->realtime;
    for (uint32_t i = 0; i < realtime->declared.interpolated_count; i++) {
        if (!qn_net_blend_make(client->world, &client->schema,
                               &realtime->declared.desc.interpolated[i], &realtime->blends[i])) {
            return false;
        }
    }
    return true;
}

// After a restore or a migration, what was predicted tells nothing of what the world holds.
static void notice_replacements(qn_client *client) {
    net_client_realtime *realtime = client->realtime;
    uint64_t revision = qn_component_revision(client->world);
    if (realtime->revision != revision || realtime->replacements != client->replicas.replacements) {
        realtime->revision = revision;
        realtime->replacements = client->replicas.replacements;
        client->must_replay = true;
        qn_net_smooth_forget(client);
    }
}

static qn_status run_frame(qn_client *client, qn_value input, double seconds) {
    const qn_world *world = client->world;
    if (!check_step(client) || !make_blends(client) || !qn_net_smooth_undo(client)) {
        return qn_last_failure(world);
    }
    if (client->declared == NULL) {
        return qn_net_status(world, qn_net_interpolate(client));
    }
    notice_replacements(client);
    qn_status status = qn_net_predict(client, input);
    if (client->schema.revision != qn_component_revision(world)) {
        return net_first_failure(status, QN_ERROR_STATE); // it could not be bound again
    }
    bool done = qn_net_interpolate(client) &&
                qn_net_smooth_show(client, qn_net_tick_fraction(client), seconds);
    return net_first_failure(status, qn_net_status(world, done));
}

qn_status qn_client_advance(qn_client *client, double now, qn_value input) {
    if (client == NULL) {
        return QN_ERROR_INVALID;
    }
    net_client_realtime *realtime = client->realtime;
    if (realtime == NULL) {
        return qn_fail(client->world, QN_ERROR_STATE,
                       "cannot advance: the client has made no declaration");
    }
    if (check_input(client, input) != QN_OK || !qn_net_channel_set_time(&client->channel, now)) {
        return QN_ERROR_INVALID;
    }
    qn_status status = qn_net_client_enter(client, "advance");
    if (status != QN_OK) {
        return status;
    }
    double seconds = fmax(client->channel.now - realtime->advanced_at, 0);
    realtime->advanced_at = client->channel.now;
    if (client->connection.is_bound) {
        status = run_frame(client, input, seconds);
    }
    client->is_busy = false;
    return status;
}

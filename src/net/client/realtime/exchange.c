#include "net/client/realtime/exchange.h"

#include "net/client/realtime/interpolate.h"

#define MOST_REQUEST_BYTES 800 // which the largest input fits, and which fits after any header

static bool makes_requests(const qn_client *client) {
    return client->realtime != NULL && client->connection.is_bound;
}

bool qn_net_has_fresh_input(const qn_client *client) {
    return makes_requests(client) && client->realtime->timing.is_fresh &&
           !qn_net_channel_is_quiet(&client->channel);
}

bool qn_net_is_input_crowded(const qn_client *client) {
    return qn_net_has_fresh_input(client) && client->realtime->timing.is_crowded;
}

// Every input that the server may still be waiting for goes in every datagram, so a loss costs no
// more than the time until the next.
static bool gather_inputs(qn_client *client, net_request *request) {
    net_client_realtime *realtime = client->realtime;
    const net_timing *timing = &realtime->timing;
    uint64_t first = QN_MAX(timing->first_to_send, net_settled_tick(client) + 1);
    while (request->count < NET_MOST_SENT_INPUTS && timing->tick - request->count >= first &&
           qn_net_inputs_find(&realtime->inputs, timing->tick - request->count) != NULL) {
        request->count++;
    }
    size_t width = realtime->inputs.width;
    if (!qn_vector_reserve(client->world, &realtime->cells, request->count * width + 1)) {
        return false;
    }
    for (uint32_t i = 0; i < request->count; i++) {
        memcpy(realtime->cells.items + i * width,
               qn_net_inputs_find(&realtime->inputs, timing->tick - request->count + 1 + i),
               width * sizeof(uint64_t));
    }
    double stamp = timing->is_fresh ? timing->due_at : net_local_time(client);
    request->stamp = (uint64_t)(fmax(stamp, 0) * NET_TICK_PARTS);
    request->newest = timing->tick;
    request->width = realtime->inputs.width;
    request->cells = realtime->cells.items;
    return true;
}

// Until a frame has taken an input under a new schema, those that are kept may not suit it.
static bool has_inputs(const qn_client *client) {
    const net_client_realtime *realtime = client->realtime;
    for (uint32_t i = 0; realtime->inputs.width != 0 && i < client->schema.messages.count; i++) {
        if (client->schema.messages.items[i].fingerprint == realtime->inputs.fingerprint) {
            return true;
        }
    }
    return false;
}

bool qn_net_prepare_request(qn_client *client) {
    if (!makes_requests(client)) {
        return true;
    }
    net_client_realtime *realtime = client->realtime;
    net_request request = {.wants_step = realtime->timing.server_step == 0,
                           .shown = net_shown_parts(client)};
    if ((has_inputs(client) && !gather_inputs(client, &request)) ||
        !qn_vector_reserve(client->world, &realtime->request, qn_net_request_bound(&request))) {
        return false;
    }
    for (;;) {
        net_writer out = {.bytes = realtime->request.items};
        qn_net_put_request(&out, &request);
        realtime->request_bits = out.bits;
        if (net_length(&out) <= MOST_REQUEST_BYTES) {
            return true;
        }
        // The oldest have had the most chances.
        assert(request.count > 1);
        uint32_t dropped = request.count / 2;
        request.cells += (size_t)dropped * request.width;
        request.count -= dropped;
    }
}

bool qn_net_write_request(qn_client *client, net_writer *out) {
    if (!makes_requests(client)) {
        return false;
    }
    net_client_realtime *realtime = client->realtime;
    net_timing *timing = &realtime->timing;
    timing->is_crowded = out->bits + realtime->request_bits > (size_t)QN_MAX_DATAGRAM * 8;
    if (timing->is_crowded) {
        return false;
    }
    net_put_bits(out, realtime->request.items, realtime->request_bits);
    bool was_fresh = timing->is_fresh;
    timing->is_fresh = false;
    return was_fresh;
}

bool qn_net_read_report(qn_client *client, net_reader *in, net_report *report) {
    if (!qn_net_get_report(in, report) || !report->is_present) {
        return in->fault == NULL;
    }
    uint32_t at = 0;
    for (net_start start = qn_net_get_start(in); start.moving != 0; start = qn_net_get_start(in)) {
        at += start.skipped;
        if (at >= client->inbox.arrivals.count) {
            return qn_net_fault(in, "the start of a move has no record");
        }
        client->inbox.arrivals.items[at++].moving = start.moving;
    }
    return in->fault == NULL;
}

static bool has_received_all(const net_channel *channel, uint32_t last, uint32_t count) {
    if (count > last || channel->newest - last + count > NET_SEQUENCES) {
        return false;
    }
    for (uint32_t back = 0; back < count; back++) {
        if (!channel->received[(last - back) % NET_SEQUENCES]) {
            return false;
        }
    }
    return true;
}

void qn_net_take_report(qn_client *client, const net_report *report, uint32_t sequence,
                        uint64_t tick, uint64_t before) {
    net_client_realtime *realtime = client->realtime;
    if (realtime == NULL) {
        return;
    }
    net_timing *timing = &realtime->timing;
    timing->has_report |= report->is_present;
    if (report->step != 0) {
        timing->server_step = report->step;
    }
    if (report->whole != 0 && has_received_all(&client->channel, sequence, report->whole)) {
        client->delay.whole_tick = QN_MAX(client->delay.whole_tick, tick);
    }
    if (report->has_sample && realtime->declared.input.id != 0) {
        qn_net_timeline_sample(&timing->ahead, (double)report->distance / NET_TICK_PARTS,
                               net_far_ticks(net_step_of(realtime)));
        timing->first_to_send = QN_MAX(timing->first_to_send, report->newest + 1);
    }
    if (tick > before) {
        qn_net_hear_tick(client, before);
    }
}

void qn_net_forget_timing(qn_client *client) {
    if (client->realtime != NULL) {
        memset(&client->realtime->timing, 0, sizeof client->realtime->timing);
        qn_net_inputs_empty(&client->realtime->inputs);
        client->delay.shown = 0;
        client->delay.whole_tick = 0;
    }
}

#include "net/server/realtime/exchange.h"

#include "net/realtime/timeline.h"
#include "net/server/realtime/state.h"

// Inputs mean something only under the schema that the server has now.
static bool takes_inputs(const qn_peer *peer, uint64_t accepted) {
    const net_server_realtime *realtime = peer->server->realtime;
    return realtime != NULL && realtime->declared.input.id != 0 && accepted != 0 &&
           accepted == peer->session.epoch && !peer->session.must_announce;
}

static bool check_inputs(qn_peer *peer, net_reader *in, const net_request *request) {
    const qn_server *server = peer->server;
    const net_item *item =
        qn_net_input_item(server->world, &server->types.schema, server->realtime->declared.input);
    if (item == NULL) {
        return false;
    }
    if (request->width != item->cells + 1) {
        return qn_net_fault(in, "its inputs are of another type");
    }
    for (uint32_t i = 0; i < request->count; i++) {
        const uint64_t *cells = request->cells + (size_t)i * request->width;
        if (!qn_net_check(item->plan, &(net_unchecked){cells, cells + item->cells, 0})) {
            return qn_net_fault(in, "an input does not suit its type");
        }
    }
    net_player *player = &peer->player;
    if (player->inputs.fingerprint != item->fingerprint) {
        player->last_tick = 0;
    }
    return qn_net_inputs_suit(server->world, &player->inputs, item);
}

bool qn_net_read_request(qn_peer *peer, net_reader *in, uint64_t accepted, net_request *request) {
    qn_server *server = peer->server;
    if (!qn_net_get_request(server->world, in, &server->scratch.cells, request)) {
        return false;
    }
    if (!takes_inputs(peer, accepted)) {
        request->width = 0;
    }
    return request->width == 0 || check_inputs(peer, in, request);
}

// The first word on a tick stands, and one that is too far ahead is not kept.
static void take_input(net_player *player, uint64_t present, uint64_t tick, const uint64_t *cells) {
    size_t size = player->inputs.width * sizeof *cells;
    if (tick > present + NET_INPUT_WINDOW) {
        return;
    }
    player->newest = QN_MAX(player->newest, tick);
    if (tick > present) {
        if (qn_net_inputs_find(&player->inputs, tick) == NULL) {
            memcpy(qn_net_inputs_place(&player->inputs, tick), cells, size);
        }
    } else if (tick > player->last_tick) {
        // It is too late for its own tick, but is the best guess for the next.
        player->last_tick = tick;
        memcpy(player->last, cells, size);
    }
}

// The oldest input that is news has waited longest, for a later write or for a lost datagram.
static void take_sample(net_player *player, uint64_t present, const net_request *request) {
    uint64_t waited = 0;
    if (request->count > 0 && request->newest > player->newest) {
        waited = QN_MIN(request->newest - player->newest, request->count) - 1;
    }
    int64_t distance = (int64_t)((present + 1 + waited) * NET_TICK_PARTS) - (int64_t)request->stamp;
    if (!player->has_sample || distance > player->distance) {
        player->distance = distance;
    }
    player->has_sample = true;
}

void qn_net_take_request(qn_peer *peer, const net_request *request) {
    net_player *player = &peer->player;
    if (!request->is_present) {
        return;
    }
    player->is_declared = true;
    player->wants_step = request->wants_step;
    player->shown = QN_MAX(player->shown, request->shown);
    if (request->width == 0) {
        return;
    }
    uint64_t present = peer->server->realtime->tick;
    // A datagram that was overtaken brought nothing that anyone waited for.
    if (request->count == 0 || request->newest >= player->newest) {
        take_sample(player, present, request);
    }
    for (uint32_t i = 0; i < request->count; i++) {
        take_input(player, present, request->newest - request->count + 1 + i,
                   request->cells + (size_t)i * request->width);
    }
    peer->channel.news = NET_REPEATS;
}

// The ticks since the entry's subject was last at rest, or zero if the client is not to be told.
// A client that has acknowledged a version from within the move has no use for its start. One that
// has acknowledged none must not learn what happened before it could see the entity.
static uint32_t ticks_moving(const qn_peer *peer, const net_entry *entry) {
    const net_server_realtime *realtime = peer->server->realtime;
    if (realtime == NULL || !entry->is_present || entry->base == NULL ||
        entry->slot >= realtime->pasts.capacity) {
        return 0;
    }
    const net_past *past = &realtime->pasts.items[entry->slot];
    uint64_t ticks = peer->server->capture.tick - past->rest_tick;
    if (past->life != entry->life || entry->base->id >= past->first_move ||
        ticks > NET_MOST_MOVING) {
        return 0;
    }
    return (uint32_t)ticks;
}

static net_start next_start(const qn_peer *peer, const net_entry *entry, uint32_t *skipped) {
    net_start start = {*skipped, ticks_moving(peer, entry)};
    *skipped = start.moving == 0 ? *skipped + 1 : 0;
    return start;
}

size_t qn_net_start_room(const qn_peer *peer, const net_entry *entry, uint32_t *skipped) {
    net_start start = next_start(peer, entry, skipped);
    return start.moving != 0 ? net_start_bits(start) : 0;
}

static void write_starts(const qn_peer *peer, net_writer *out, uint32_t count) {
    const net_entry_table *table = &peer->table;
    uint32_t skipped = 0;
    for (uint32_t i = table->sent.count - count; i < table->sent.count; i++) {
        const net_entry *entry = net_entry_at(peer, table->sent.items[i].number);
        net_start start = next_start(peer, entry, &skipped);
        if (start.moving != 0) {
            qn_net_put_start(out, start);
        }
    }
    qn_net_put_start(out, (net_start){0});
}

void qn_net_write_report(qn_peer *peer, net_writer *out, uint32_t count, bool is_whole) {
    const qn_server *server = peer->server;
    net_player *player = &peer->player;
    if (player->sent_tick != server->capture.tick) {
        player->sent_tick = server->capture.tick;
        player->sent_from = peer->channel.next;
    }
    if (!player->is_declared || out->bits + NET_MOST_REPORT_BITS > QN_MAX_DATAGRAM * 8) {
        return;
    }
    net_report report = {
        .has_sample = player->has_sample, .distance = player->distance, .newest = player->newest};
    if (player->wants_step && server->realtime != NULL) {
        report.step = server->realtime->declared.desc.step;
    }
    uint32_t datagrams = peer->channel.next - player->sent_from + 1;
    if (is_whole && datagrams <= NET_SEQUENCES) {
        report.whole = datagrams;
    }
    player->has_sample = false;
    qn_net_put_report(out, &report);
    write_starts(peer, out, count);
}

#include "relay.h"

#include "support/check.h"

#include <stdlib.h>

#define HEADER_SIZE 13 // of a record, which ends with the length of the rest

udp_address loopback(uint8_t last_byte, uint16_t port) {
    return (udp_address){qn_udp_map_ipv4((uint8_t[]){127, 0, 0, last_byte}), 0, port};
}

relay *relay_create(uint16_t server_port) {
    relay *r = calloc(1, sizeof *r);
    assert_non_null(r);
    udp_address own = loopback(1, 0);
    assert_int_equal(qn_udp_listen(&r->front, &own), 0);
    r->server = loopback(1, server_port);
    return r;
}

void relay_destroy(relay *r) {
    if (r == NULL) {
        return;
    }
    for (int i = 0; i < r->lane_count; i++) {
        qn_udp_close(&r->lanes[i].back);
    }
    qn_udp_close(&r->front);
    free(r);
}

void relay_forget_lanes(relay *r) {
    for (int i = 0; i < r->lane_count; i++) {
        r->lanes[i].is_lost = true;
    }
}

static int lane_of(relay *r, const udp_route *client) {
    for (int i = 0; i < r->lane_count; i++) {
        if (qn_udp_compare(&r->lanes[i].client.remote, &client->remote) == 0) {
            return i;
        }
    }
    assert_in_range(r->lane_count, 0, COUNT_OF(r->lanes) - 1);
    r->lanes[r->lane_count].client = *client;
    assert_int_equal(qn_udp_connect(&r->lanes[r->lane_count].back, &r->server), 0);
    return r->lane_count++;
}

static void deliver(const relay *r, const relay_record *record) {
    const relay_lane *lane = &r->lanes[record->lane];
    qn_udp_send(record->is_up ? &lane->back : &r->front, &lane->client,
                (qn_bytes){record->datagram.bytes, record->datagram.length});
}

static void deliver_flipped(relay *r, relay_record copy) {
    int at = random_below(&r->random, (int)copy.datagram.length);
    copy.datagram.bytes[at] ^= (uint8_t)(1 << random_below(&r->random, 8));
    deliver(r, &copy);
}

// The header is made to agree, so that only the record's own protection can tell.
static void deliver_cut(relay *r, relay_record copy) {
    int kept = random_below(&r->random, (int)copy.datagram.length - HEADER_SIZE);
    copy.datagram.length = HEADER_SIZE + (size_t)kept;
    copy.datagram.bytes[HEADER_SIZE - 2] = (uint8_t)(kept >> 8);
    copy.datagram.bytes[HEADER_SIZE - 1] = (uint8_t)kept;
    deliver(r, &copy);
}

static void pass_on(relay *r, const relay_record *record) {
    if (r->lanes[record->lane].is_lost || (record->is_up ? r->cuts_up : r->cuts_down)) {
        return;
    }
    if (r->record_count < (int)COUNT_OF(r->records)) {
        r->records[r->record_count++] = *record;
    }
    if (r->spoils_one_in > 0 && random_one_in(&r->random, r->spoils_one_in)) {
        deliver_flipped(r, *record);
        r->forgeries++;
        return;
    }
    if (!r->meddles) {
        deliver(r, record);
        return;
    }
    relay_record reflected = *record;
    reflected.is_up = !record->is_up;
    deliver(r, &reflected);
    deliver_flipped(r, *record);
    deliver_cut(r, *record);
    deliver(r, record);
    deliver(r, record);
    deliver(r, &r->records[random_below(&r->random, r->record_count)]);
    r->forgeries += 5;
}

void relay_carry(relay *r) {
    if (r == NULL) {
        return;
    }
    relay_record record = {.is_up = true};
    udp_route from;
    while (qn_udp_receive(&r->front, &record.datagram, &from) == UDP_RECEIVED) {
        record.lane = lane_of(r, &from);
        pass_on(r, &record);
    }
    record.is_up = false;
    for (record.lane = 0; record.lane < r->lane_count; record.lane++) {
        const udp_socket *back = &r->lanes[record.lane].back;
        while (qn_udp_receive(back, &record.datagram, &from) == UDP_RECEIVED) {
            pass_on(r, &record);
        }
    }
}

#include "net/lane.h"

net_piece *qn_net_piece_make(const qn_world *world, const uint8_t *bytes, size_t length,
                             bool is_last) {
    net_piece *piece = qn_net_zeroed(world, sizeof *piece + length);
    if (piece != NULL) {
        piece->length = (uint16_t)length;
        piece->is_last = is_last;
        if (bytes != NULL) {
            memcpy(piece->bytes, bytes, length);
        }
    }
    return piece;
}

void qn_net_pieces_drop(const qn_world *world, net_pieces *pieces, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        qn_net_free(world, pieces->items[i]);
    }
    net_shift(pieces, count);
}

bool qn_net_lane_queue(const qn_world *world, net_lane *lane, qn_bytes message) {
    uint32_t before = lane->queue.count;
    if (!net_room(world, &lane->queue, message.length / NET_PIECE + 1)) {
        return false;
    }
    for (size_t at = 0; at < message.length; at += NET_PIECE) {
        size_t left = message.length - at;
        net_piece *piece = qn_net_piece_make(world, message.data + at, NET_MIN(left, NET_PIECE),
                                             left <= NET_PIECE);
        if (piece == NULL) {
            while (lane->queue.count > before) {
                qn_net_free(world, lane->queue.items[--lane->queue.count]);
            }
            return false;
        }
        net_append(&lane->queue, piece);
    }
    lane->queued_bytes += message.length;
    return true;
}

void qn_net_lane_confirm(const qn_world *world, net_lane *lane, uint64_t taken) {
    uint32_t count = taken > lane->first ? (uint32_t)(taken - lane->first) : 0;
    for (uint32_t i = 0; i < count; i++) {
        lane->queued_bytes -= lane->queue.items[i]->length;
    }
    qn_net_pieces_drop(world, &lane->queue, count);
    lane->first += count;
}

bool qn_net_lane_gather(const qn_world *world, net_lane *lane, size_t most) {
    while (!lane->is_whole && lane->arrived[lane->taken % NET_WINDOW] != NULL) {
        net_piece **piece = &lane->arrived[lane->taken % NET_WINDOW];
        lane->is_too_long |= (size_t)lane->message.count + (*piece)->length > most;
        if (!lane->is_too_long &&
            !qn_net_append_bytes(world, &lane->message, (*piece)->bytes, (*piece)->length)) {
            return false;
        }
        lane->is_whole = (*piece)->is_last;
        lane->taken += !lane->is_whole;
        qn_net_free(world, *piece);
        *piece = NULL;
    }
    return true;
}

void qn_net_lane_take(net_lane *lane) {
    lane->taken++;
    lane->message.count = 0;
    lane->is_whole = false;
    lane->is_too_long = false;
}

void qn_net_lane_clear(const qn_world *world, net_lane *lane) {
    qn_net_pieces_drop(world, &lane->queue, lane->queue.count);
    for (size_t i = 0; i < NET_WINDOW; i++) {
        qn_net_free(world, lane->arrived[i]);
    }
    qn_net_free(world, lane->queue.items);
    qn_net_free(world, lane->message.items);
    *lane = (net_lane){0};
}

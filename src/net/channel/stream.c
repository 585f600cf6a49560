#include "net/channel/stream.h"

net_fragment *qn_net_fragment_make(const qn_world *world, const uint8_t *bytes, size_t length,
                                   bool is_last) {
    assert(length >= 1 && length <= NET_FRAGMENT_SIZE);
    net_fragment *fragment = qn_memory_zeroed(world, sizeof *fragment + length);
    if (fragment != NULL) {
        fragment->length = (uint16_t)length;
        fragment->is_last = is_last;
        if (bytes != NULL) {
            memcpy(fragment->bytes, bytes, length);
        }
    }
    return fragment;
}

void qn_net_fragments_drop(const qn_world *world, net_fragments *fragments, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        qn_memory_free(world, fragments->items[i]);
    }
    net_shift(fragments, count);
}

bool qn_net_stream_queue(const qn_world *world, net_stream *stream, qn_bytes message) {
    uint32_t before = stream->queue.count;
    if (!qn_vector_reserve_more(world, &stream->queue, message.length / NET_FRAGMENT_SIZE + 1)) {
        return false;
    }
    for (size_t at = 0; at < message.length; at += NET_FRAGMENT_SIZE) {
        size_t left = message.length - at;
        net_fragment *fragment = qn_net_fragment_make(
            world, message.data + at, QN_MIN(left, NET_FRAGMENT_SIZE), left <= NET_FRAGMENT_SIZE);
        if (fragment == NULL) {
            while (stream->queue.count > before) {
                qn_memory_free(world, stream->queue.items[--stream->queue.count]);
            }
            return false;
        }
        qn_vector_append(&stream->queue, fragment);
    }
    stream->queued_bytes += message.length;
    return true;
}

void qn_net_stream_confirm(const qn_world *world, net_stream *stream, uint64_t taken) {
    assert(taken <= stream->sent);
    // A datagram that was overtaken tells of fewer.
    if (taken <= stream->first) {
        return;
    }
    uint32_t count = (uint32_t)(taken - stream->first);
    for (uint32_t i = 0; i < count; i++) {
        stream->queued_bytes -= stream->queue.items[i]->length;
    }
    qn_net_fragments_drop(world, &stream->queue, count);
    stream->first += count;
}

bool qn_net_stream_gather(const qn_world *world, net_stream *stream, size_t most) {
    while (!stream->is_whole && stream->arrived[stream->taken % NET_WINDOW] != NULL) {
        net_fragment **fragment = &stream->arrived[stream->taken % NET_WINDOW];
        stream->is_too_long |= (size_t)stream->message.count + (*fragment)->length > most;
        if (!stream->is_too_long && !qn_net_append_bytes(world, &stream->message,
                                                         (*fragment)->bytes, (*fragment)->length)) {
            return false;
        }
        stream->is_whole = (*fragment)->is_last;
        if (!stream->is_whole) {
            stream->taken++;
        }
        qn_memory_free(world, *fragment);
        *fragment = NULL;
    }
    return true;
}

void qn_net_stream_take(net_stream *stream) {
    assert(stream->is_whole);
    stream->taken++;
    stream->message.count = 0;
    stream->is_whole = false;
    stream->is_too_long = false;
}

void qn_net_stream_resend(net_stream *stream) {
    for (uint32_t i = 0; i < stream->queue.count; i++) {
        stream->queue.items[i]->sequence = 0;
    }
}

void qn_net_stream_clear_outgoing(const qn_world *world, net_stream *stream) {
    qn_net_fragments_drop(world, &stream->queue, stream->queue.count);
    qn_vector_free(world, &stream->queue);
    stream->queued_bytes = 0;
    stream->first = stream->sent = 0;
}

void qn_net_stream_clear_incoming(const qn_world *world, net_stream *stream) {
    for (size_t i = 0; i < NET_WINDOW; i++) {
        qn_memory_free(world, stream->arrived[i]);
        stream->arrived[i] = NULL;
    }
    qn_vector_free(world, &stream->message);
    stream->taken = 0;
    stream->is_whole = stream->is_too_long = false;
}

void qn_net_stream_clear(const qn_world *world, net_stream *stream) {
    qn_net_stream_clear_outgoing(world, stream);
    qn_net_stream_clear_incoming(world, stream);
}

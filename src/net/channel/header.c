#include "net/channel/header.h"

static uint32_t get_sequence(net_reader *in) {
    uint64_t number = qn_net_get_number(in);
    if (number >= NET_LAST_SEQUENCE) {
        qn_net_fault(in, "a sequence number is too large");
        return 0;
    }
    return (uint32_t)number;
}

static void get_runs(net_reader *in, net_header *header) {
    uint64_t count = qn_net_get_count(in);
    uint64_t covered = 0;
    header->run_count = (uint32_t)QN_MIN(count, NET_MAX_RUNS);
    for (uint32_t i = 0; i < header->run_count; i++) {
        uint64_t run = qn_net_get_count(in) + 1;
        covered += run;
        header->runs[i] = (uint16_t)run;
    }
    if (count > NET_MAX_RUNS || covered > QN_MIN(header->ack, NET_SEQUENCES)) {
        qn_net_fault(in, "it acknowledges a datagram that was never sent");
    }
}

static void get_chunks(net_reader *in, bool from_server, net_header *header) {
    header->chunk_count = 0;
    for (uint64_t kind; (kind = qn_net_get(in, 2)) != 0;) {
        net_chunk chunk = {.stream = (uint8_t)(kind - 1), .is_last = true};
        if (header->chunk_count == NET_MAX_CHUNKS ||
            (chunk.stream == NET_CONTROL && !from_server)) {
            qn_net_fault(in, "it has a message that it may not have");
            return;
        }
        if (chunk.stream != NET_UNRELIABLE) {
            chunk.number = qn_net_get_number(in);
            chunk.is_last = qn_net_get(in, 1) != 0;
        }
        // Only the last fragment of a message can be short.
        chunk.length = (uint16_t)(chunk.is_last ? qn_net_get(in, 9) + 1 : NET_FRAGMENT_SIZE);
        chunk.at = in->at;
        qn_net_skip_bytes(in, chunk.length);
        header->chunks[header->chunk_count++] = chunk;
    }
}

bool qn_net_get_header(net_reader *in, bool from_server, net_header *header) {
    if (in->bytes.length > QN_MAX_DATAGRAM || (in->bytes.data == NULL && in->bytes.length > 0)) {
        return qn_net_fault(in, in->bytes.data == NULL ? "it is null" : "it is too long");
    }
    if (qn_net_get(in, 8) != NET_MAGIC) {
        return qn_net_fault(in, "it is not of Quoin's protocol");
    }
    if (qn_net_get(in, 7) != NET_PROTOCOL) {
        return qn_net_fault(in, "it is of another version of the protocol");
    }
    if ((qn_net_get(in, 1) != 0) != from_server) {
        return qn_net_fault(in, "it is meant for the other end");
    }
    header->connection = get_sequence(in);
    header->sequence = get_sequence(in);
    header->ack = get_sequence(in);
    get_runs(in, header);
    for (size_t i = 0; i < NET_STREAMS; i++) {
        header->taken[i] = qn_net_get_number(in);
    }
    get_chunks(in, from_server, header);
    if (header->connection == 0 || header->sequence == 0) {
        qn_net_fault(in, "its connection or its sequence number is zero");
    }
    return in->fault == NULL;
}

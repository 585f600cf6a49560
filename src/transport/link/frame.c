#include "transport/link/frame.h"

#include "sdk/bytes.h"
#include "transport/token/printable.h"

// The sizes of what follows the kind.
enum {
    GREETING_SIZE = 1 + sizeof(client_id) + sizeof(uint32_t),
    WELCOME_SIZE = sizeof(uint64_t),
    FAREWELL_SIZE = 1 + QN_MAX_REASON, // padded, so that its length does not give the reason away
};

// Returns the size.
static size_t write_body(const link_frame *frame, uint8_t *body) {
    switch (frame->kind) {
    case FRAME_DATAGRAM:
        assert(frame->datagram.length <= QN_MAX_DATAGRAM);
        memcpy(body, frame->datagram.data, frame->datagram.length);
        return frame->datagram.length;
    case FRAME_GREETING:
        body[0] = frame->version;
        memcpy(body + 1, &frame->client, sizeof frame->client);
        qn_store_little(body + 1 + sizeof frame->client, frame->attempt, sizeof frame->attempt);
        return GREETING_SIZE;
    case FRAME_WELCOME:
        qn_store_little(body, frame->peer, WELCOME_SIZE);
        return WELCOME_SIZE;
    case FRAME_FAREWELL:
        assert(frame->reason.length <= QN_MAX_REASON);
        memset(body, 0, FAREWELL_SIZE);
        body[0] = frame->is_final;
        memcpy(body + 1, frame->reason.data, frame->reason.length);
        return FAREWELL_SIZE;
    case FRAME_PING:
        break;
    }
    return 0;
}

void qn_frame_write(const link_frame *frame, udp_datagram *plain) {
    plain->bytes[0] = (uint8_t)frame->kind;
    plain->length = 1 + write_body(frame, plain->bytes + 1);
}

static bool read_greeting(qn_bytes body, link_frame *frame) {
    if (body.length == 0) {
        return false;
    }
    frame->version = body.data[0];
    if (frame->version != FRAME_VERSION) {
        return true;
    }
    if (body.length != GREETING_SIZE) {
        return false;
    }
    memcpy(&frame->client, body.data + 1, sizeof frame->client);
    frame->attempt = qn_load_u32(body.data + 1 + sizeof frame->client);
    return true;
}

bool qn_frame_read(qn_bytes plain, link_frame *frame) {
    const uint8_t *kind = qn_bytes_take(&plain, 1);
    if (kind == NULL || *kind > FRAME_FAREWELL) {
        return false;
    }
    *frame = (link_frame){.kind = (frame_kind)*kind};
    switch (frame->kind) {
    case FRAME_DATAGRAM:
        frame->datagram = plain;
        return true;
    case FRAME_GREETING:
        return read_greeting(plain, frame);
    case FRAME_WELCOME:
        frame->peer = plain.length == WELCOME_SIZE ? qn_load_u64(plain.data) : 0;
        return plain.length == WELCOME_SIZE;
    case FRAME_FAREWELL:
        if (plain.length != FAREWELL_SIZE) {
            return false;
        }
        frame->is_final = plain.data[0] != 0;
        frame->reason = (qn_bytes){plain.data + 1, QN_MAX_REASON};
        return true;
    case FRAME_PING:
        break;
    }
    return plain.length == 0;
}

link_frame qn_frame_farewell(const char *reason, bool is_final) {
    return (link_frame){.kind = FRAME_FAREWELL,
                        .is_final = is_final,
                        .reason = {(const uint8_t *)reason, strlen(reason)}};
}

link_reason qn_reason_from_bytes(qn_bytes text, const char *otherwise) {
    if (text.length == 0 || text.data[0] == '\0') {
        text = (qn_bytes){(const uint8_t *)otherwise, strlen(otherwise)};
    }
    link_reason reason;
    qn_printable_copy(reason.text, sizeof reason.text, text);
    return reason;
}

link_reason qn_reason_from_text(const char *text, const char *otherwise) {
    qn_bytes bytes = {(const uint8_t *)text, text != NULL ? strlen(text) : 0};
    return qn_reason_from_bytes(bytes, otherwise);
}

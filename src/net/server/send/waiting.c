#include "net/server/send/waiting.h"

#include "net/server/audience/visibility.h"

// A named entity goes before all others, as if it had been owed for this many writes.
#define LONG_WAIT (UINT32_C(1) << 30)

typedef struct named_entity {
    qn_entity entity;
    uint32_t incarnation;
    uint32_t cell; // of the message
} named_entity;

// It needs no schema, since its type may change while it waits. The message follows the references,
// packed with all of them in it.
typedef struct net_waiting_message {
    uint64_t tick; // the server's when it was sent
    uint32_t fingerprint;
    uint32_t fixed; // its type's number of cells, or NET_VARIES
    uint32_t length;
    uint32_t count;
    named_entity references[];
} net_waiting_message;

static size_t size_of(uint32_t reference_count, size_t length) {
    return sizeof(net_waiting_message) + reference_count * sizeof(named_entity) + length;
}

static qn_bytes bytes_of(const net_waiting_message *message) {
    return (qn_bytes){(const uint8_t *)(message->references + message->count), message->length};
}

static bool is_visible(const qn_peer *peer, named_entity named) {
    return net_can_tell_audiences(peer->server) &&
           net_is_subject(peer->server, named.entity, named.incarnation) &&
           qn_net_is_visible(peer, qn_entity_slot(named.entity));
}

// For a visible entity.
static bool is_acknowledged(const qn_peer *peer, named_entity named) {
    uint32_t slot = qn_entity_slot(named.entity);
    uint32_t number = net_number_of(peer, slot);
    if (number == NET_NO_ENTRY) {
        return false;
    }
    const net_entry *entry = net_entry_at(peer, number);
    // A baseline from an earlier life is of the slot's last entity.
    return entry->base != NULL && entry->life == net_subject_at(peer->server, slot)->life;
}

static bool is_ready(const qn_peer *peer, const net_waiting_message *message) {
    // What cannot be seen now may have been spawned or shown since the last capture.
    bool was_captured = peer->server->capture.tick > message->tick;
    for (uint32_t i = 0; i < message->count; i++) {
        named_entity named = message->references[i];
        bool is_decided = is_visible(peer, named) ? is_acknowledged(peer, named) : was_captured;
        if (!is_decided) {
            return false;
        }
    }
    return true;
}

static bool release(qn_peer *peer, const net_waiting_message *message) {
    net_mailbox *mailbox = &peer->mailbox;
    qn_bytes bytes = bytes_of(message);
    // It was packed with every reference. Only if one must be hidden or has an alias is it unpacked
    // and packed again.
    bool is_unpacked = false;
    for (uint32_t i = 0; i < message->count; i++) {
        named_entity named = message->references[i];
        qn_entity told = 0;
        if (is_visible(peer, named)) {
            told =
                net_told_name(net_name_of(peer, net_number_of(peer, qn_entity_slot(named.entity))));
        }
        if (told == named.entity) {
            continue;
        }
        if (!is_unpacked && !qn_net_mailbox_unpack(mailbox, message->fixed, bytes)) {
            return false;
        }
        is_unpacked = true;
        mailbox->cells.items[named.cell] = told;
    }
    if (is_unpacked &&
        !qn_net_mailbox_pack(mailbox, message->fingerprint, message->fixed, &bytes)) {
        return false;
    }
    return qn_net_stream_queue(peer->server->world, &peer->channel.streams[NET_GAME], bytes);
}

static void drop_first(qn_peer *peer, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        net_waiting_message *message = peer->waiting.items[i];
        peer->mailbox.delayed_bytes -= size_of(message->count, message->length);
        qn_memory_free(peer->server->world, message);
    }
    net_shift(&peer->waiting, count);
    peer->mailbox.delayed_count -= count;
}

// Otherwise a message could wait for a whole backlog, as when a client joins.
static void hurry(qn_peer *peer, const net_waiting_message *message) {
    for (uint32_t i = 0; i < message->count; i++) {
        named_entity named = message->references[i];
        if (is_visible(peer, named) && !is_acknowledged(peer, named)) {
            uint32_t number = net_number_of(peer, qn_entity_slot(named.entity));
            assert(number != NET_NO_ENTRY);
            net_entry_at(peer, number)->owed_since = peer->writes - LONG_WAIT;
        }
    }
}

bool qn_net_release_waiting(qn_peer *peer) {
    bool done = true;
    uint32_t count = 0;
    // Reliable messages keep their order, so the first that must wait holds up the rest.
    while (count < peer->waiting.count && is_ready(peer, peer->waiting.items[count])) {
        done = release(peer, peer->waiting.items[count]);
        if (!done) {
            break;
        }
        count++;
    }
    drop_first(peer, count);
    // No more than a window of them could go at once, which bounds the work of a write.
    for (uint32_t i = 0; i < QN_MIN(peer->waiting.count, NET_WINDOW); i++) {
        hurry(peer, peer->waiting.items[i]);
    }
    return done;
}

void qn_net_drop_waiting(qn_peer *peer) {
    drop_first(peer, peer->waiting.count);
    qn_memory_free(peer->server->world, (void *)peer->waiting.items);
    peer->waiting.items = NULL;
    peer->waiting.capacity = 0;
}

static qn_entity count_and_clear(qn_entity entity, void *count) {
    (void)entity;
    ++*(uint32_t *)count;
    return 0;
}

// From the mailbox's cells, and the bytes that they were packed into.
static net_waiting_message *make_waiting(qn_peer *peer, const net_item *item, qn_bytes bytes) {
    qn_server *server = peer->server;
    const net_cells *cells = &peer->mailbox.cells;
    // The references are the cells that differ in a copy from which they have been cleared.
    uint32_t count = 0;
    if (!qn_vector_reserve(server->world, &server->scratch.cells, (size_t)cells->count + 1)) {
        return NULL;
    }
    uint64_t *cleared = server->scratch.cells.items;
    net_copy_cells(cleared, cells->items, cells->count);
    qn_net_translate(item->plan, cleared, count_and_clear, &count);

    net_waiting_message *message = qn_memory_zeroed(server->world, size_of(count, bytes.length));
    if (message == NULL) {
        return NULL;
    }
    *message = (net_waiting_message){server->capture.tick, item->fingerprint, item->cells,
                                     (uint32_t)bytes.length, 0};
    for (uint32_t cell = 0; message->count < count; cell++) {
        assert(cell < cells->count);
        qn_entity entity = cells->items[cell];
        if (entity != cleared[cell]) {
            message->references[message->count++] =
                (named_entity){entity, qn_incarnation(server->world, entity), cell};
        }
    }
    memcpy(message->references + count, bytes.data, bytes.length);
    return message;
}

qn_status qn_net_send_in_turn(qn_peer *peer, qn_value value) {
    const qn_world *world = peer->server->world;
    net_mailbox *mailbox = &peer->mailbox;
    const net_item *item = qn_net_mailbox_flatten(mailbox, value);
    qn_bytes bytes;
    if (item == NULL || !qn_net_mailbox_pack(mailbox, item->fingerprint, item->cells, &bytes) ||
        !qn_net_mailbox_check(mailbox, item, QN_SEND_RELIABLE, bytes) ||
        !qn_net_mailbox_stage_copy(mailbox, bytes) ||
        !qn_vector_reserve_more(world, &peer->waiting, 1)) {
        return qn_last_failure(world);
    }
    net_waiting_message *message = make_waiting(peer, item, bytes);
    if (message == NULL) {
        return qn_last_failure(world);
    }
    // One that names nothing needs no capture, and goes even while captures fail.
    if (message->count == 0 && peer->waiting.count == 0) {
        bool done = release(peer, message);
        qn_memory_free(world, message);
        if (done) {
            qn_net_copies_commit(&mailbox->sent);
        }
        return qn_net_status(world, done);
    }
    mailbox->delayed_bytes += size_of(message->count, message->length);
    mailbox->delayed_count++;
    qn_vector_append(&peer->waiting, message);
    qn_net_copies_commit(&mailbox->sent);
    return QN_OK;
}

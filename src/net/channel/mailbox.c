#include "net/channel/mailbox.h"

#include "net/codec/delta.h"

#define MOST_CELLS 65536
#define MOST_LIST_BYTES ((size_t)1 << 20)
#define MOST_QUEUED ((size_t)1 << 20)

static bool is_valid(const net_item *item, const net_cells *cells) {
    net_unchecked in = {cells->items, cells->items + cells->count, MOST_LIST_BYTES};
    return qn_net_check(item->plan, &in) && in.cells == in.end;
}

// A message is padded to a bit a cell, so that the work of reading it follows its length.
static size_t least_length(const net_cells *cells) {
    return (cells->count + 7) / 8;
}

static bool queue_unreliable(net_channel *channel, qn_bytes bytes) {
    const qn_world *world = channel->world;
    if (!qn_vector_reserve_more(world, &channel->unreliable_out, 1)) {
        return false;
    }
    net_fragment *fragment = qn_net_fragment_make(world, bytes.data, bytes.length, true);
    if (fragment == NULL) {
        return false;
    }
    qn_vector_append(&channel->unreliable_out, fragment);
    // When the budget cannot keep up, the oldest is worth the least.
    if (channel->unreliable_out.count > NET_WINDOW) {
        qn_net_fragments_drop(world, &channel->unreliable_out, 1);
    }
    return true;
}

const net_item *qn_net_mailbox_flatten(net_mailbox *mailbox, qn_value message) {
    const qn_world *world = mailbox->channel->world;
    const net_item *item = NULL;
    for (uint32_t i = 0; i < mailbox->schema->messages.count; i++) {
        const net_item *other = &mailbox->schema->messages.items[i];
        if (other->info->component.id == message.component.id) {
            item = other;
        }
    }
    if (item == NULL) {
        const qn_component_info *info = qn_component_get_info(world, message.component);
        const char *name = info != NULL ? info->name : message.component.name;
        qn_fail(world, QN_ERROR_NOT_FOUND, "%s is not among the server's messages",
                name != NULL ? name : "the type");
        return NULL;
    }
    const qn_type *type = item->info->type;
    if (message.size != type->size) {
        qn_fail(world, QN_ERROR_INVALID, "cannot send %s: it is registered with another size",
                type->name);
        return NULL;
    }
    const void *value = message.data != NULL ? message.data : type->defaults;
    mailbox->cells.count = 0;
    // One cell is reserved so that the cells of an empty message are not null.
    if (!qn_vector_reserve_more(world, &mailbox->cells, 1) ||
        !qn_net_flatten(world, item->info->name, item->plan, value, &mailbox->cells)) {
        return NULL;
    }
    return item;
}

bool qn_net_mailbox_pack(net_mailbox *mailbox, uint32_t fingerprint, uint32_t fixed,
                         qn_bytes *bytes) {
    const net_cells *cells = &mailbox->cells;
    if (!qn_vector_reserve(mailbox->channel->world, &mailbox->bytes,
                           net_delta_bound(cells->count))) {
        return false;
    }
    net_writer out = {.bytes = mailbox->bytes.items};
    net_put(&out, fingerprint, 32);
    qn_net_put_section(&out, fixed, (net_section){0}, (net_section){cells->items, cells->count, 0});
    while (net_length(&out) < least_length(cells)) {
        net_put(&out, 0, 8);
    }
    *bytes = (qn_bytes){out.bytes, net_length(&out)};
    return true;
}

bool qn_net_mailbox_unpack(net_mailbox *mailbox, uint32_t fixed, qn_bytes bytes) {
    net_reader in = {.bytes = bytes, .at = 32};
    mailbox->cells.count = 0;
    return qn_net_get_section(mailbox->channel->world, &in, fixed, (net_section){0}, MOST_CELLS,
                              &mailbox->cells);
}

bool qn_net_mailbox_check(const net_mailbox *mailbox, const net_item *item, qn_delivery delivery,
                          qn_bytes bytes) {
    const qn_world *world = mailbox->channel->world;
    if (delivery != QN_SEND_RELIABLE && delivery != QN_SEND_UNRELIABLE) {
        qn_fail(world, QN_ERROR_INVALID, "cannot send %s: there is no such kind of delivery",
                item->info->name);
        return false;
    }
    size_t most = delivery == QN_SEND_RELIABLE ? QN_MAX_MESSAGE_BYTES : QN_MAX_UNRELIABLE_BYTES;
    if (bytes.length > most || mailbox->cells.count > MOST_CELLS ||
        !is_valid(item, &mailbox->cells)) {
        qn_fail(world, QN_ERROR_LIMIT,
                "cannot send %s: such a message holds at most %zu bytes and %d numbers",
                item->info->name, most, MOST_CELLS);
        return false;
    }
    size_t waiting = mailbox->channel->streams[NET_GAME].queued_bytes + mailbox->delayed_bytes;
    if (delivery == QN_SEND_RELIABLE && waiting + bytes.length > MOST_QUEUED) {
        qn_fail(world, QN_ERROR_LIMIT,
                "cannot send a message: a megabyte is waiting for the other end");
        return false;
    }
    return true;
}

// Messages are confirmed in order, so these are the newest of those that were sent.
static uint32_t count_unconfirmed(const net_mailbox *mailbox) {
    const net_fragments *queue = &mailbox->channel->streams[NET_GAME].queue;
    uint32_t count = mailbox->delayed_count;
    for (uint32_t i = 0; i < queue->count; i++) {
        count += queue->items[i]->is_last;
    }
    return count;
}

bool qn_net_mailbox_stage_copy(net_mailbox *mailbox, qn_bytes bytes) {
    if (!qn_net_copies_have_room(&mailbox->sent, bytes)) {
        qn_net_copies_keep(&mailbox->sent, count_unconfirmed(mailbox));
    }
    return qn_net_copies_stage(mailbox->channel->world, &mailbox->sent, bytes);
}

static bool send_message(net_mailbox *mailbox, qn_delivery delivery, qn_value message) {
    net_channel *channel = mailbox->channel;
    const net_item *item = qn_net_mailbox_flatten(mailbox, message);
    qn_bytes bytes;
    if (item == NULL) {
        return false;
    }
    if (delivery == QN_SEND_RELIABLE &&
        (!qn_net_mailbox_pack(mailbox, item->fingerprint, item->cells, &bytes) ||
         !qn_net_mailbox_stage_copy(mailbox, bytes))) {
        return false;
    }
    qn_net_translate(item->plan, mailbox->cells.items, mailbox->outwards, mailbox->context);
    if (!qn_net_mailbox_pack(mailbox, item->fingerprint, item->cells, &bytes) ||
        !qn_net_mailbox_check(mailbox, item, delivery, bytes)) {
        return false;
    }
    if (delivery == QN_SEND_UNRELIABLE) {
        return queue_unreliable(channel, bytes);
    }
    if (!qn_net_stream_queue(channel->world, &channel->streams[NET_GAME], bytes)) {
        return false;
    }
    qn_net_copies_commit(&mailbox->sent);
    return true;
}

qn_status qn_net_mailbox_send(net_mailbox *mailbox, qn_delivery delivery, qn_value message) {
    return qn_net_status(mailbox->channel->world, send_message(mailbox, delivery, message));
}

static const net_item *find_type(const net_schema *schema, uint64_t fingerprint) {
    for (uint32_t i = 0; i < schema->messages.count; i++) {
        if (schema->messages.items[i].fingerprint == fingerprint) {
            return &schema->messages.items[i];
        }
    }
    return NULL;
}

static bool get_cells(net_mailbox *mailbox, net_reader *in, const net_item *item) {
    size_t most = QN_MIN(in->bytes.length * 8, MOST_CELLS);
    if (!qn_net_get_section(mailbox->channel->world, in, item->cells, (net_section){0}, most,
                            &mailbox->cells)) {
        return false;
    }
    while (in->fault == NULL && (in->at + 7) / 8 < least_length(&mailbox->cells)) {
        if (qn_net_get(in, 8) != 0) {
            qn_net_fault(in, "something follows its end");
        }
    }
    if (!qn_net_get_end(in)) {
        return false;
    }
    if (!is_valid(item, &mailbox->cells)) {
        return qn_net_fault(in, "it does not suit its type");
    }
    return true;
}

static qn_status open_message(net_mailbox *mailbox, net_reader in, net_translate *translate,
                              qn_value *message) {
    const qn_world *world = mailbox->channel->world;
    const net_item *item = find_type(mailbox->schema, qn_net_get(&in, 32));
    mailbox->cells.count = 0;
    if (item == NULL) {
        qn_net_fault(&in, "its type is not among the messages, or has changed");
    } else if (get_cells(mailbox, &in, item)) {
        net_inflater with = {world, NULL, translate, mailbox->context};
        *message = (qn_value){item->info->component, item->info->type->size,
                              qn_net_show(&mailbox->shown, with, item, mailbox->cells.items)};
        return qn_net_status(world, message->data != NULL);
    }
    return in.fault != NULL ? qn_net_refuse(world, &in, "a message") : qn_last_failure(world);
}

typedef struct awaiting {
    const net_mailbox *mailbox;
    bool is_any_awaited;
} awaiting;

static qn_entity note_awaited(qn_entity entity, void *context) {
    awaiting *found = context;
    found->is_any_awaited |= found->mailbox->is_awaited(entity, found->mailbox->context);
    return entity;
}

static bool must_wait(net_mailbox *mailbox, net_reader in) {
    if (!mailbox->holds_references && mailbox->is_awaited == NULL) {
        return false;
    }
    const net_item *item = find_type(mailbox->schema, qn_net_get(&in, 32));
    if (item == NULL || !item->refers) {
        return false;
    }
    if (mailbox->holds_references) {
        return true;
    }
    mailbox->cells.count = 0;
    if (!get_cells(mailbox, &in, item)) {
        return in.fault == NULL; // for memory; a malformed one is refused when it is opened
    }
    awaiting found = {.mailbox = mailbox};
    qn_net_translate(item->plan, mailbox->cells.items, note_awaited, &found);
    return found.is_any_awaited;
}

// A message that is refused is reported and passed over. One that there is no memory for stays.
bool qn_net_mailbox_receive(net_mailbox *mailbox, qn_value *message) {
    net_channel *channel = mailbox->channel;
    net_stream *stream = &channel->streams[NET_GAME];
    qn_status status = QN_ERROR_INVALID;
    while (status == QN_ERROR_INVALID) {
        qn_net_shown_reset(channel->world, &mailbox->shown);
        if (!qn_net_stream_gather(channel->world, stream, QN_MAX_MESSAGE_BYTES)) {
            return false;
        }
        if (stream->is_whole) {
            net_reader in = {.bytes = {stream->message.items, stream->message.count},
                             .fault = stream->is_too_long ? "it is too long" : NULL};
            if (must_wait(mailbox, in)) {
                return false;
            }
            status = open_message(mailbox, in, mailbox->inwards, message);
            if (status != QN_ERROR_MEMORY) {
                qn_net_stream_take(stream);
                channel->news = NET_REPEATS;
            }
        } else if (channel->unreliable_in.count > 0) {
            const net_fragment *fragment = channel->unreliable_in.items[0];
            net_reader in = {.bytes = {fragment->bytes, fragment->length}};
            if (must_wait(mailbox, in)) {
                return false;
            }
            status = open_message(mailbox, in, mailbox->inwards, message);
            if (status != QN_ERROR_MEMORY) {
                qn_net_fragments_drop(channel->world, &channel->unreliable_in, 1);
            }
        } else {
            return false;
        }
    }
    return status == QN_OK;
}

void qn_net_mailbox_give_up(net_mailbox *mailbox) {
    net_channel *channel = mailbox->channel;
    qn_net_copies_keep(&mailbox->sent, count_unconfirmed(mailbox));
    if (mailbox->sent.count > 0) {
        channel->stats.undelivered += mailbox->sent.count;
        qn_net_copies_clear(channel->world, &mailbox->undelivered);
        mailbox->undelivered = mailbox->sent;
        mailbox->sent = (net_copies){0};
    }
    qn_net_stream_clear_outgoing(channel->world, &channel->streams[NET_GAME]);
    mailbox->origin = 0;
}

static qn_entity keep_entity(qn_entity entity, void *context) {
    (void)context;
    return entity;
}

// As in receiving, one whose type has changed since is reported and passed over.
bool qn_net_mailbox_undelivered(net_mailbox *mailbox, qn_value *message) {
    net_copies *copies = &mailbox->undelivered;
    while (copies->count > 0) {
        qn_net_shown_reset(mailbox->channel->world, &mailbox->shown);
        net_reader in = {.bytes = qn_net_copies_oldest(copies)};
        qn_status status = open_message(mailbox, in, keep_entity, message);
        if (status == QN_ERROR_MEMORY) {
            return false;
        }
        qn_net_copies_keep(copies, copies->count - 1);
        if (status == QN_OK) {
            return true;
        }
    }
    qn_net_copies_clear(mailbox->channel->world, copies);
    return false;
}

void qn_net_mailbox_clear(net_mailbox *mailbox) {
    qn_net_stream_clear(mailbox->channel->world, &mailbox->channel->streams[NET_GAME]);
    qn_net_copies_clear(mailbox->channel->world, &mailbox->sent);
    qn_net_copies_clear(mailbox->channel->world, &mailbox->undelivered);
    qn_memory_free(mailbox->channel->world, mailbox->cells.items);
    qn_memory_free(mailbox->channel->world, mailbox->bytes.items);
    qn_net_shown_free(mailbox->channel->world, &mailbox->shown);
}

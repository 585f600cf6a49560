#include "net/message.h"

#include "net/delta.h"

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
    net_piece *piece = net_room(world, &channel->loose_out, 1)
                           ? qn_net_piece_make(world, bytes.data, bytes.length, true)
                           : NULL;
    if (piece != NULL) {
        net_append(&channel->loose_out, piece);
        qn_net_pieces_drop(world, &channel->loose_out, channel->loose_out.count > NET_WINDOW);
    }
    return piece != NULL;
}

const net_item *qn_net_post_flatten(net_post *post, qn_value message) {
    const qn_world *world = post->channel->world;
    const net_item *item = NULL;
    for (uint32_t i = 0; i < post->schema->messages.count; i++) {
        const net_item *other = &post->schema->messages.items[i];
        item = other->info->component.id == message.component.id ? other : item;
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
    post->cells.count = 0;
    bool done =
        net_room(world, &post->cells, 1) && qn_net_flatten(world, item->plan, value, &post->cells);
    return done ? item : NULL;
}

bool qn_net_post_pack(net_post *post, uint32_t fingerprint, uint32_t fixed, qn_bytes *bytes) {
    const net_cells *cells = &post->cells;
    if (!net_reserve(post->channel->world, &post->bytes, net_delta_room(cells->count))) {
        return false;
    }
    net_writer out = {.bytes = post->bytes.items};
    net_put(&out, fingerprint, 32);
    qn_net_put_part(&out, fixed, (net_part){0}, (net_part){cells->items, cells->count, 0});
    while (net_length(&out) < least_length(cells)) {
        net_put(&out, 0, 8);
    }
    *bytes = (qn_bytes){out.bytes, net_length(&out)};
    return true;
}

bool qn_net_post_unpack(net_post *post, uint32_t fixed, qn_bytes bytes) {
    net_reader in = {.bytes = bytes, .at = 32};
    post->cells.count = 0;
    return qn_net_get_part(post->channel->world, &in, fixed, (net_part){0}, MOST_CELLS,
                           &post->cells);
}

bool qn_net_post_check(const net_post *post, const net_item *item, qn_delivery delivery,
                       qn_bytes bytes) {
    const qn_world *world = post->channel->world;
    if (delivery != QN_SEND_RELIABLE && delivery != QN_SEND_UNRELIABLE) {
        qn_fail(world, QN_ERROR_INVALID, "cannot send %s: there is no such kind of delivery",
                item->info->name);
        return false;
    }
    size_t most = delivery == QN_SEND_RELIABLE ? QN_MAX_MESSAGE_BYTES : QN_MAX_UNRELIABLE_BYTES;
    if (bytes.length > most || post->cells.count > MOST_CELLS || !is_valid(item, &post->cells)) {
        qn_fail(world, QN_ERROR_LIMIT,
                "cannot send %s: such a message holds at most %zu bytes and %d numbers",
                item->info->name, most, MOST_CELLS);
        return false;
    }
    size_t waiting = post->channel->lanes[NET_GAME].queued_bytes + post->delayed_bytes;
    if (delivery == QN_SEND_RELIABLE && waiting + bytes.length > MOST_QUEUED) {
        qn_fail(world, QN_ERROR_LIMIT,
                "cannot send a message: a megabyte is waiting for the other end");
        return false;
    }
    return true;
}

qn_status qn_net_post_send(net_post *post, qn_delivery delivery, qn_value message) {
    net_channel *channel = post->channel;
    const qn_world *world = channel->world;
    const net_item *item = qn_net_post_flatten(post, message);
    if (item == NULL) {
        return qn_net_status(world, false);
    }
    qn_net_translate(item->plan, post->cells.items, post->outwards, post->context);
    qn_bytes bytes;
    if (!qn_net_post_pack(post, item->fingerprint, item->cells, &bytes) ||
        !qn_net_post_check(post, item, delivery, bytes)) {
        return qn_net_status(world, false);
    }
    if (delivery == QN_SEND_RELIABLE) {
        return qn_net_status(world, qn_net_lane_queue(world, &channel->lanes[NET_GAME], bytes));
    }
    return qn_net_status(world, queue_unreliable(channel, bytes));
}

static const net_item *find_type(const net_schema *schema, uint64_t fingerprint) {
    for (uint32_t i = 0; i < schema->messages.count; i++) {
        if (schema->messages.items[i].fingerprint == fingerprint) {
            return &schema->messages.items[i];
        }
    }
    return NULL;
}

static bool get_cells(net_post *post, net_reader *in, const net_item *item) {
    size_t most = NET_MIN(in->bytes.length * 8, MOST_CELLS);
    if (!qn_net_get_part(post->channel->world, in, item->cells, (net_part){0}, most,
                         &post->cells)) {
        return false;
    }
    while (in->fault == NULL && (in->at + 7) / 8 < least_length(&post->cells)) {
        if (qn_net_get(in, 8) != 0) {
            qn_net_fault(in, "something follows its end");
        }
    }
    return qn_net_get_end(in) &&
           (is_valid(item, &post->cells) || qn_net_fault(in, "it does not suit its type"));
}

static qn_status open_message(net_post *post, net_reader in, qn_value *message) {
    const qn_world *world = post->channel->world;
    const net_item *item = find_type(post->schema, qn_net_get(&in, 32));
    post->cells.count = 0;
    if (item == NULL) {
        qn_net_fault(&in, "its type is not among the messages, or has changed");
    } else if (get_cells(post, &in, item)) {
        net_inflater with = {world, &post->arena, post->inwards, post->context};
        *message = (qn_value){item->info->component, item->info->type->size,
                              qn_net_inflate(&with, item->plan, post->cells.items, NULL)};
        return qn_net_status(world, message->data != NULL);
    }
    return in.fault != NULL ? qn_net_refuse(world, &in, "a message") : qn_net_status(world, false);
}

static bool must_wait(const net_post *post, net_reader in) {
    if (!post->holds_references) {
        return false;
    }
    const net_item *item = find_type(post->schema, qn_net_get(&in, 32));
    return item != NULL && item->refers;
}

// A message that there is no memory for stays where it is.
bool qn_net_post_receive(net_post *post, qn_value *message) {
    net_channel *channel = post->channel;
    net_lane *lane = &channel->lanes[NET_GAME];
    qn_status status = QN_ERROR_INVALID;
    while (status == QN_ERROR_INVALID) {
        qn_net_arena_clear(channel->world, &post->arena, false);
        if (!qn_net_lane_gather(channel->world, lane, QN_MAX_MESSAGE_BYTES)) {
            return false;
        }
        if (lane->is_whole) {
            net_reader in = {.bytes = {lane->message.items, lane->message.count},
                             .fault = lane->is_too_long ? "it is too long" : NULL};
            if (must_wait(post, in)) {
                return false;
            }
            status = open_message(post, in, message);
            if (status != QN_ERROR_MEMORY) {
                qn_net_lane_take(lane);
                channel->news = NET_REPEATS;
            }
        } else if (channel->loose_in.count > 0) {
            const net_piece *piece = channel->loose_in.items[0];
            net_reader in = {.bytes = {piece->bytes, piece->length}};
            if (must_wait(post, in)) {
                return false;
            }
            status = open_message(post, in, message);
            qn_net_pieces_drop(channel->world, &channel->loose_in, status != QN_ERROR_MEMORY);
        } else {
            return false;
        }
    }
    return status == QN_OK;
}

void qn_net_post_clear(net_post *post) {
    qn_net_free(post->channel->world, post->cells.items);
    qn_net_free(post->channel->world, post->bytes.items);
    qn_net_arena_clear(post->channel->world, &post->arena, true);
}

#include "net/client/receive.h"

#include "net/client/delay.h"

static net_replica *replica_numbered(const qn_client *client, uint32_t number) {
    uint32_t found =
        number < client->inbox.numbers.capacity ? client->inbox.numbers.items[number].replica : 0;
    return found == 0 ? NULL : net_replica_at(client, found);
}

static bool is_stale(const qn_client *client, uint32_t number, uint32_t stamp) {
    return number < client->inbox.numbers.capacity &&
           stamp <= client->inbox.numbers.items[number].stamp;
}

static const qn_component_info *resource_in(const qn_client *client, const net_version *version) {
    NET_FOR_SECTIONS(section, version) {
        if (client->schema.items.items[section.item].kind == NET_RESOURCE) {
            return client->schema.items.items[section.item].info;
        }
    }
    return NULL;
}

static uint32_t narrow(net_reader *in, uint64_t number) {
    return number <= UINT32_MAX ? (uint32_t)number : qn_net_fault(in, "a number is too large");
}

static void get_head(net_reader *in, net_record_context *context, net_arrival *arrival) {
    uint64_t number = context->next;
    *arrival = (net_arrival){.kind = NET_DELTA};
    if (qn_net_get(in, 1) != 0) {
        // The next number, against a baseline of the same age.
    } else if (qn_net_get(in, 1) != 0) {
        number += qn_net_get_count(in) + 1;
    } else if ((arrival->kind = (net_record_kind)qn_net_get(in, 2)) != NET_END) {
        number = net_unzigzag(qn_net_get_count(in), number);
        if (arrival->kind == NET_DELTA) {
            context->age = narrow(in, qn_net_get_count(in) + 1);
        } else if (arrival->kind == NET_ABSOLUTE) {
            arrival->remote = narrow(in, qn_net_get_number(in));
            arrival->remote |= (uint64_t)narrow(in, qn_net_get_count(in)) << 32;
            arrival->incarnation = narrow(in, qn_net_get_count(in));
            arrival->key = qn_net_get_number(in);
        }
    }
    arrival->number = narrow(in, number);
    context->next = arrival->number + 1;
}

static const net_version *find_base(const net_replica *replica, uint32_t stamp) {
    for (uint32_t i = 0; replica != NULL && i < replica->history.count; i++) {
        if (replica->history.items[i].stamp == stamp) {
            return replica->history.items[i].version;
        }
    }
    return NULL;
}

// A few cells can stand for a large value, as unsent fields take none.
static size_t weigh(const qn_client *client, const net_version *version) {
    size_t weight = sizeof(net_replica);
    NET_FOR_SECTIONS(section, version) {
        const net_item *item = &client->schema.items.items[section.item];
        net_unchecked in = {section.cells, section.cells + section.length, SIZE_MAX};
        if (item->cells != NET_VARIES) {
            weight += item->plan->size;
            continue;
        }
        while (item->kind != NET_ORDER && in.cells < in.end && weight <= client->desc.max_bytes) {
            in.cells += item->kind == NET_LINKS;
            qn_net_check(item->plan, &in);
            weight += item->plan->size + sizeof(qn_entity);
        }
        weight += SIZE_MAX - in.allowance;
    }
    return weight;
}

// `growth` sums what the datagram's records would add to the replicas' weight.
static bool get_body(qn_client *client, net_reader *in, net_arrival *arrival, size_t *growth) {
    const qn_world *world = client->world;
    net_replica *replica = replica_numbered(client, arrival->number);
    const net_version *base = NULL;
    if (arrival->kind == NET_DELTA && (base = find_base(replica, arrival->base_stamp)) == NULL) {
        return qn_net_fault(in, "it builds on a version that was never received");
    }
    if (arrival->kind == NET_ABSOLUTE && arrival->remote == 0) {
        return qn_net_fault(in, "it is about the null entity");
    }
    if (!qn_net_get_delta(world, in, &client->schema, base, &client->inbox.cells,
                          client->inbox.bits.items)) {
        return false;
    }
    arrival->version = net_version_make(&client->replicas.pool, client->inbox.cells.items,
                                        client->inbox.cells.count);
    if (arrival->version == NULL) {
        return false;
    }
    NET_FOR_SECTIONS(section, arrival->version) {
        client->inbox.lacks_tags |=
            client->schema.items.items[section.item].kind == NET_MISSING_TAG;
    }
    arrival->weight = weigh(client, arrival->version);
    *growth += arrival->weight - (base != NULL ? QN_MIN(replica->weight, arrival->weight) : 0);
    if (client->replicas.pool.bytes + client->replicas.weight + *growth > client->desc.max_bytes) {
        qn_fail(world, QN_ERROR_LIMIT, "the server's entities take more than max_bytes (%zu)",
                client->desc.max_bytes);
        return false;
    }
    const qn_component_info *resource = resource_in(client, arrival->version);
    if ((resource != NULL &&
         net_section_at(arrival->version, 0).length + 1 != client->inbox.cells.count) ||
        (base != NULL && resource != replica->resource)) {
        return qn_net_fault(in, "it mixes a resource with an entity");
    }
    return true;
}

// The new replicas will have the last of the free numbers.
static bool reserve_replicas(qn_client *client, uint32_t count) {
    const qn_world *world = client->world;
    qn_copies *copies = &client->replicas.copies;
    if (!qn_id_map_reserve(world, &copies->by_slot, count)) {
        return false;
    }
    while (copies->free_numbers.count < count) {
        if (!qn_copies_reserve(world, copies, 1)) {
            return false;
        }
        for (size_t i = 0; i < NET_LISTS; i++) {
            if (!qn_vector_reserve(world, &client->replicas.lists[i], copies->capacity)) {
                return false;
            }
        }
        qn_copies_release(copies, copies->count++);
    }
    for (uint32_t i = 1; i <= count; i++) {
        uint32_t index = copies->free_numbers.items[copies->free_numbers.count - i];
        if (!qn_vector_reserve_more(world, &net_replica_at(client, index)->history, 1)) {
            return false;
        }
    }
    return true;
}

// After this, taking the records cannot fail.
static bool reserve_arrivals(qn_client *client) {
    const qn_world *world = client->world;
    uint32_t absolutes = 0;
    for (uint32_t i = 0; i < client->inbox.arrivals.count; i++) {
        const net_arrival *arrival = &client->inbox.arrivals.items[i];
        net_replica *replica = arrival->kind == NET_ABSOLUTE
                                   ? net_replica_of(client, arrival->remote)
                                   : replica_numbered(client, arrival->number);
        absolutes += arrival->kind == NET_ABSOLUTE;
        if (!qn_vector_reserve(world, &client->inbox.numbers, (size_t)arrival->number + 1)) {
            return false;
        }
        if (replica != NULL && !qn_vector_reserve_more(world, &replica->history, 1)) {
            return false;
        }
    }
    return reserve_replicas(client, absolutes);
}

bool qn_net_get_records(qn_client *client, net_reader *in, uint32_t stamp) {
    net_record_context context = {0};
    size_t growth = 0;
    if (!qn_vector_reserve(client->world, &client->inbox.bits, client->schema.items.count)) {
        return false;
    }
    for (net_arrival head; get_head(in, &context, &head), head.kind != NET_END;) {
        if (in->fault != NULL || (head.kind == NET_DELTA && context.age - 1 >= stamp - 1)) {
            return qn_net_fault(in, "a record has no baseline");
        }
        if (head.number >= client->desc.max_entities) {
            qn_fail(client->world, QN_ERROR_LIMIT, "the server sends more than max_entities (%u)",
                    (unsigned)client->desc.max_entities);
            return false;
        }
        head.base_stamp = head.kind == NET_DELTA ? stamp - context.age : 0;
        if (!qn_vector_push(client->world, &client->inbox.arrivals, head)) {
            return false;
        }
        net_arrival *arrival = &client->inbox.arrivals.items[client->inbox.arrivals.count - 1];
        if (head.kind == NET_GONE) {
            continue;
        }
        // A record that came too late is only read past.
        bool is_read = is_stale(client, head.number, stamp)
                           ? qn_net_get_delta(client->world, in, &client->schema, NULL, NULL,
                                              client->inbox.bits.items)
                           : get_body(client, in, arrival, &growth);
        if (!is_read) {
            return false;
        }
    }
    return in->fault == NULL && reserve_arrivals(client);
}

void qn_net_drop_records(qn_client *client) {
    while (client->inbox.arrivals.count > 0) {
        net_release(&client->replicas.pool,
                    client->inbox.arrivals.items[--client->inbox.arrivals.count].version);
    }
}

static void drop_oldest(qn_client *client, net_replica *replica, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        net_release(&client->replicas.pool, replica->history.items[i].version);
    }
    net_shift(&replica->history, count);
}

static void drop_number(qn_client *client, net_replica *replica) {
    if (replica->number != 0) {
        client->inbox.numbers.items[replica->number - 1].replica = 0;
    }
    replica->number = 0;
}

void qn_net_forget_sites(const qn_client *client, net_replica *replica) {
    qn_net_sites_destroy(client->world, replica->sites);
    replica->sites = NULL;
}

void qn_net_forget_versions(qn_client *client, net_replica *replica) {
    drop_number(client, replica);
    qn_net_forget_sites(client, replica);
    drop_oldest(client, replica, replica->history.count);
    net_replace(&client->replicas.pool, &replica->applied, NULL);
    qn_referrers_forget(client->replicas.waiting.referrers,
                        net_referrer(net_index_of(client, replica)));
    replica->is_unknown = true;
    replica->leaves_at = 0;
}

// One that is still on show may have lost its slot to another already.
static void withdraw(qn_client *client, const net_replica *replica) {
    qn_copies *copies = &client->replicas.copies;
    if (qn_copies_in_slot(copies, qn_entity_slot(replica->copy.remote)) ==
        net_index_of(client, replica)) {
        qn_copies_withdraw(copies, &replica->copy);
    }
}

void qn_net_mark_leaving(qn_client *client, net_replica *replica) {
    qn_net_forget_versions(client, replica);
    withdraw(client, replica);
    replica->is_leaving = true;
    net_enlist(client, NET_DUE, replica);
}

// The server no longer has it at that tick. A delayed one stays until that is shown.
static void see_off(qn_client *client, net_replica *replica, uint64_t tick) {
    if (!net_is_delayed(replica) || !client->connection.has_joined || replica->history.count == 0) {
        qn_net_mark_leaving(client, replica);
    } else if (replica->leaves_at == 0) {
        drop_number(client, replica);
        replica->leaves_at = QN_MAX(tick, 1);
        net_enlist(client, NET_DELAYED, replica);
    }
}

void qn_net_drop_unclaimed(qn_client *client) {
    for (uint32_t i = 0; i < client->replicas.copies.count; i++) {
        net_replica *replica = net_replica_at(client, i);
        if (replica->copy.remote != 0 && replica->number == 0 && !replica->is_leaving) {
            qn_net_mark_leaving(client, replica);
        }
    }
}

void qn_net_drop_aliased(qn_client *client) {
    for (uint32_t i = 0; i < client->replicas.copies.count; i++) {
        net_replica *replica = net_replica_at(client, i);
        qn_entity remote = replica->copy.remote;
        if (remote != 0 && qn_entity_generation(remote) == 0 && !replica->is_leaving) {
            qn_net_mark_leaving(client, replica);
        }
    }
}

// An alias has its series in place of an incarnation. Under another series, what the client has
// from before cannot be told from what the same aliases stand for now.
static void follow_series(qn_client *client, const net_arrival *arrival) {
    bool is_alias = qn_entity_generation(arrival->remote) == 0;
    if (is_alias && arrival->incarnation != client->connection.series) {
        // Once an epoch is enough, and bounds what a server can make this cost.
        if (!client->connection.has_changed_series) {
            qn_net_drop_unclaimed(client);
        }
        client->connection.has_changed_series = true;
        client->connection.series = arrival->incarnation;
    }
}

// An entity that the client has already, under any number or none, keeps its replica.
static net_replica *bind_replica(qn_client *client, const net_arrival *arrival, uint32_t stamp,
                                 uint64_t tick) {
    follow_series(client, arrival);
    const qn_component_info *resource = resource_in(client, arrival->version);
    qn_copies *copies = &client->replicas.copies;
    uint64_t life = client->connection.server_id ^ (uint64_t)arrival->incarnation << 32;
    uint32_t index = qn_copies_in_slot(copies, qn_entity_slot(arrival->remote));
    net_replica *replica = index != 0 ? net_replica_at(client, index) : NULL;
    const net_kept *newest = replica != NULL ? net_newest(replica) : NULL;
    if (newest != NULL && newest->stamp >= stamp) {
        return NULL;
    }
    if (replica != NULL && (replica->copy.remote != arrival->remote ||
                            replica->resource != resource || replica->copy.life != life)) {
        see_off(client, replica, tick);
        withdraw(client, replica);
        replica = NULL;
    }
    net_replica *holder = replica_numbered(client, arrival->number);
    if (holder != NULL && holder != replica) {
        see_off(client, holder, tick);
    }
    if (replica == NULL) {
        index = copies->free_numbers.items[--copies->free_numbers.count];
        qn_copies_enter(copies, index, (qn_copy){.remote = arrival->remote, .life = life});
        replica = net_replica_at(client, index);
        replica->key = arrival->key;
        replica->resource = resource;
        replica->is_unknown = false;
    }
    drop_number(client, replica);
    replica->leaves_at = 0;
    replica->number = arrival->number + 1;
    client->inbox.numbers.items[arrival->number].replica = net_index_of(client, replica);
    return replica;
}

// A version may go once the server builds on a later one, a rewind would pick a later one, and a
// later one is on show.
static void keep(qn_client *client, net_replica *replica, net_kept kept,
                 const net_arrival *arrival) {
    if (client->delay.component_count > 0) {
        kept.span = qn_net_delay_arrival(client, replica, kept.version, kept.tick, arrival->moving);
    }
    qn_vector_append(&replica->history, kept);
    const net_kept *history = replica->history.items;
    uint32_t count = replica->history.count;
    uint32_t dropped = count > NET_MAX_BASELINES;
    while (count - dropped > client->desc.history && history[dropped].stamp < arrival->base_stamp &&
           history[dropped + 1].stamp <= client->connection.settled.stamp &&
           (!replica->is_delayed || (double)history[dropped + 1].tick <= client->delay.shown)) {
        dropped++;
    }
    drop_oldest(client, replica, dropped);
    bool is_waiting =
        net_is_delayed(replica) && (replica->applied != NULL || net_is_early(client, replica));
    net_enlist(client, is_waiting ? NET_DELAYED : NET_DUE, replica);
}

// Records of one datagram that contradict each other were each valid alone; the first wins.
void qn_net_take_records(qn_client *client, uint32_t stamp, uint64_t tick) {
    for (uint32_t i = 0; i < client->inbox.arrivals.count; i++) {
        net_arrival *arrival = &client->inbox.arrivals.items[i];
        if (is_stale(client, arrival->number, stamp)) {
            client->connection.skipped = QN_MAX(client->connection.skipped, stamp);
            continue;
        }
        client->inbox.numbers.items[arrival->number].stamp = stamp;
        net_replica *replica = arrival->kind == NET_ABSOLUTE
                                   ? bind_replica(client, arrival, stamp, tick)
                                   : replica_numbered(client, arrival->number);
        if (replica != NULL && arrival->kind == NET_GONE) {
            see_off(client, replica, tick);
        } else if (replica != NULL) {
            keep(client, replica, (net_kept){arrival->version, tick, stamp, 1}, arrival);
            arrival->version = NULL;
            client->replicas.weight += arrival->weight - replica->weight;
            replica->weight = arrival->weight;
        }
    }
    qn_net_drop_records(client);
}

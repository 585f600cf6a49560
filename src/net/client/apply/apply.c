#include "net/client/apply/apply.h"

#include "net/client/apply/links.h"
#include "net/client/apply/order.h"
#include "net/client/apply/values.h"
#include "net/client/delay.h"
#include "net/client/locals.h"
#include "net/client/receive.h"

// How many waiting replicas a call may look at again, and how many more for each that is due.
enum {
    REVIEWS_A_CALL = 256,
    REVIEWS_A_CHANGE = 4,
};

// Makes due the replicas that refer to an entity which has come or gone.
static bool wake_referrers(qn_client *client, qn_entity remote) {
    qn_waiting *waiting = &client->replicas.waiting;
    uint32_t first = waiting->woken.count;
    if (!qn_waiting_wake(client->world, waiting, qn_entity_slot(remote))) {
        return false;
    }
    for (uint32_t i = first; i < waiting->woken.count; i++) {
        net_replica *referrer = net_replica_at(client, waiting->woken.items[i].entity);
        referrer->is_woken = true;
        net_enlist(client, NET_DUE, referrer);
    }
    return true;
}

static qn_entity entity_of_resource(qn_client *client, const qn_component_info *resource) {
    // An earlier arrival may have spawned it in this edit, if the world has none.
    if (qn_resource_entity_id(client->world, resource->component) == 0) {
        NET_FOR_LISTED(other, client, NET_DUE) {
            if (other->resource == resource && other->copy.local != 0 && other->is_spawning) {
                return other->copy.local;
            }
        }
    }
    return qn_replica_resource_entity(&client->writer.edit, resource->component);
}

// The server may have given a resource a new entity. Of two that claim it, the later has it.
static bool claim_resource(qn_client *client, net_replica *replica) {
    qn_entity entity = entity_of_resource(client, replica->resource);
    if (entity == 0) {
        return false;
    }
    net_replica *holder = net_replica_behind(client, entity);
    if (holder != NULL) {
        const net_kept *rival = net_newest(holder);
        if (rival != NULL && rival->stamp > net_newest(replica)->stamp) {
            return true;
        }
        if (!wake_referrers(client, holder->copy.remote)) {
            return false;
        }
        qn_net_release_entity(client, holder);
    }
    qn_net_hold_entity(client, replica, entity);
    replica->is_spawning = !qn_alive(client->world, entity);
    replica->is_new = replica->is_unknown = true;
    return true;
}

static bool give_entity(qn_client *client, net_replica *replica) {
    if (!qn_net_reserve_entity(client, replica)) {
        return false;
    }
    if (replica->resource != NULL) {
        return claim_resource(client, replica);
    }
    qn_entity offered = qn_net_key_holder(client->world, &client->keys, replica->key);
    if (qn_alive(client->world, offered) && net_replica_behind(client, offered) == NULL) {
        qn_net_hold_entity(client, replica, offered);
        replica->is_unknown = true;
        return true;
    }
    qn_entity entity = qn_edit_spawn(client->writer.edit.edit);
    if (entity == 0) {
        return false;
    }
    qn_net_hold_entity(client, replica, entity);
    replica->is_spawning = replica->is_new = true;
    return true;
}

static bool add_arrivals(qn_client *client) {
    NET_FOR_LISTED(replica, client, NET_DUE) {
        if (replica->copy.local != 0 || replica->history.count == 0) {
            continue;
        }
        if (net_is_early(client, replica)) {
            net_enlist(client, NET_DELAYED, replica);
            continue;
        }
        // Waking comes first, as a replica that has got its entity is passed over in a second try.
        if (!wake_referrers(client, replica->copy.remote) || !give_entity(client, replica)) {
            return false;
        }
    }
    return true;
}

// After the arrivals, one of which may have taken over the resource of one that goes.
static bool add_departures(qn_client *client) {
    NET_FOR_LISTED(replica, client, NET_DUE) {
        if (!replica->is_leaving) {
            continue;
        }
        if (qn_alive(client->world, replica->copy.local) &&
            !qn_replica_take_away(&client->writer.edit, replica->copy.local, replica->resource)) {
            return false;
        }
        if (!wake_referrers(client, replica->copy.remote)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < client->replicas.ghosts.count; i++) {
        qn_entity ghost = client->replicas.ghosts.items[i];
        if (qn_alive(client->world, ghost) && net_replica_behind(client, ghost) == NULL &&
            !qn_replica_take_away(&client->writer.edit, ghost,
                                  qn_resource_of(client->world, ghost))) {
            return false;
        }
    }
    return true;
}

static bool matches(qn_query *query, qn_entity entity) {
    return query != NULL && qn_query_match(query, entity, NULL) == QN_MATCH_YES;
}

static bool is_predicted(const qn_client *client, const net_replica *replica) {
    if ((client->predicted == NULL && client->declared == NULL) || replica->is_new) {
        return false;
    }
    qn_entity local = replica->copy.local;
    return qn_alive(client->world, local) &&
           (matches(client->declared, local) || matches(client->predicted, local));
}

// A rewind has chosen some of the versions already.
static void choose_version(qn_client *client, net_replica *replica) {
    if (replica->applying != NULL || replica->history.count == 0) {
        return;
    }
    if (is_predicted(client, replica)) {
        replica->is_unknown = true;
        net_hold_back(client, replica);
    } else if (replica->is_delayed) {
        replica->applying = replica->history.items[qn_net_due_version(client, replica)].version;
        net_enlist(client, NET_DELAYED, replica);
    } else {
        replica->applying = net_newest(replica)->version;
    }
}

static bool note_references(qn_client *client, net_replica *replica) {
    replica->has_new_references =
        replica->is_unknown ||
        (replica->applied != replica->applying &&
         qn_net_references_differ(&client->schema, replica->applied, replica->applying));
    if (!replica->has_new_references) {
        return true;
    }
    qn_net_forget_sites(client, replica);
    return qn_net_note_references(&client->schema, replica->applying, false,
                                  client->replicas.waiting.referrers,
                                  net_index_of(client, replica));
}

static bool add_values(qn_client *client) {
    NET_FOR_LISTED(replica, client, NET_DUE) {
        if (replica->is_leaving || !net_has_entity(client, replica)) {
            continue;
        }
        if (replica->needs_origin &&
            qn_edit_origin(client->writer.edit.edit,
                           qn_copy_origin(&client->replicas.copies, &replica->copy)) != QN_OK) {
            return false;
        }
        choose_version(client, replica);
        if (replica->applying != NULL &&
            !(note_references(client, replica) && qn_net_apply_values(client, replica))) {
            return false;
        }
    }
    return true;
}

static void retire(qn_client *client, net_replica *replica) {
    qn_net_release_entity(client, replica);
    client->replicas.weight -= replica->weight;
    replica->weight = 0;
    replica->is_leaving = replica->is_new = replica->is_held = replica->is_delayed = false;
    qn_copies_release(&client->replicas.copies, net_index_of(client, replica));
}

static void end_pass(net_replica *replica) {
    replica->applying = NULL;
    replica->is_spawning = replica->is_rewound = replica->has_new_references = false;
    replica->is_woken = replica->needs_links = replica->has_unsorted_targets = false;
}

// Only after the observers, which may ask about the entities that go.
static void take_over(qn_client *client) {
    NET_FOR_LISTED(replica, client, NET_DUE) {
        if (replica->is_leaving) {
            retire(client, replica);
        } else if (replica->applying != NULL) {
            net_replace(&client->replicas.pool, &replica->applied, net_hold(replica->applying));
            bool was_new = replica->is_new;
            replica->is_new = false;
            // The game is about to change what was rewound.
            replica->is_unknown = replica->is_rewound;
            if (replica->is_rewound || (was_new && is_predicted(client, replica))) {
                net_hold_back(client, replica);
                // It has yet to be brought to the predicted tick.
                client->must_replay |= was_new;
            }
        }
        replica->needs_origin = false;
        replica->is_listed[NET_DUE] = false;
        end_pass(replica);
    }
    client->replicas.lists[NET_DUE].count = 0;
    client->replicas.ghosts.count = 0;
}

// What was noted of the replicas is now of no use, so the next try compares them with the world.
static void take_back(qn_client *client) {
    for (uint32_t i = 0; i < client->writer.unplaced.count; i++) {
        client->writer.unplaced.items[i].member->is_unplaced = false;
    }
    NET_FOR_LISTED(replica, client, NET_DUE) {
        if (replica->is_spawning) {
            qn_net_release_entity(client, replica);
        }
        qn_net_forget_sites(client, replica);
        replica->is_unknown = true;
        end_pass(replica);
    }
}

static void empty_list(qn_client *client, unsigned list) {
    NET_FOR_LISTED(replica, client, list) {
        replica->is_listed[list] = false;
    }
    client->replicas.lists[list].count = 0;
}

static bool gather(qn_client *client) {
    return add_arrivals(client) && add_departures(client) && add_values(client) &&
           qn_net_apply_links(client) && qn_net_apply_orders(client);
}

static bool apply_due(qn_client *client) {
    qn_replica_edit *edit = &client->writer.edit;
    qn_status status = QN_ERROR_MEMORY;
    bool is_applied = false;
    client->writer.edits++;
    if (qn_replica_begin(edit) && gather(client)) {
        status = qn_replica_commit(edit, NULL, NULL, &is_applied);
    } else {
        qn_replica_cancel(edit);
    }
    if (is_applied) {
        take_over(client);
    } else {
        take_back(client);
    }
    empty_list(client, NET_RELINKED);
    empty_list(client, NET_UNSORTED);
    qn_waiting_settle(&client->replicas.waiting);
    client->writer.unplaced.count = 0;
    qn_net_arena_reset(client->world, &client->writer.edit.arena);
    return net_is_over(status);
}

// What is no longer predicted catches up, and a link that closed a cycle is tried again.
static void review_waiting(qn_client *client) {
    net_numbers *held = &client->replicas.lists[NET_HELD];
    uint32_t still_held = 0;
    NET_FOR_LISTED(replica, client, NET_HELD) {
        if (replica->is_held &&
            (!qn_alive(client->world, replica->copy.local) || is_predicted(client, replica))) {
            held->items[still_held++] = net_index_of(client, replica);
            continue;
        }
        replica->is_listed[NET_HELD] = replica->is_held = false;
        if (replica->is_unknown && replica->history.count > 0) {
            net_enlist(client, NET_DUE, replica);
        }
    }
    held->count = still_held;
    NET_FOR_LISTED(replica, client, NET_BLOCKED) {
        replica->needs_links = true;
        net_enlist(client, NET_DUE, replica);
    }
    empty_list(client, NET_BLOCKED);
}

bool qn_net_apply(qn_client *client) {
    // Nothing tells the client when a wait is over, so it has to look. With many waiting it looks
    // less often, or a burst of datagrams would cost their number times that of those who wait.
    uint64_t waiting = (uint64_t)client->replicas.lists[NET_HELD].count +
                       client->replicas.lists[NET_BLOCKED].count;
    client->writer.reviews +=
        REVIEWS_A_CALL + (uint64_t)REVIEWS_A_CHANGE * client->replicas.lists[NET_DUE].count;
    if (client->writer.reviews >= waiting) {
        client->writer.reviews = 0;
        review_waiting(client);
    }
    return (client->replicas.lists[NET_DUE].count == 0 && client->replicas.ghosts.count == 0) ||
           apply_due(client);
}

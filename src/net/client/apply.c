// The steps of the edit, and the entities that come and go in it.
#include "net/client/apply.h"

#include <assert.h>

// How many waiting replicas a call may look at again, and how many more for each that is due.
enum {
    REVIEWS_A_CALL = 256,
    REVIEWS_A_CHANGE = 4,
};

qn_entity qn_net_to_edited(qn_entity remote, void *client) {
    const net_replica *replica = net_replica_of(client, remote);
    return replica != NULL && net_has_entity(client, replica) ? replica->local : 0;
}

net_mentions *qn_net_mentions_of(const qn_client *client, net_replica *replica) {
    if (replica->mentions == NULL) {
        replica->mentions =
            qn_net_mentions_create(client->world, &client->schema, net_version_of(replica));
    }
    return replica->mentions;
}

static bool patch_referrers(qn_client *client, qn_entity remote) {
    qn_referrer from;
    for (uint32_t at = 0;
         qn_referrers_next(client->referrers, qn_entity_slot(remote), &at, &from);) {
        net_replica *referrer = &client->replicas.items[from.entity];
        referrer->needs_patches = true;
        net_enlist(client, NET_DUE, referrer);
        // A version that names the entity many times is patched once.
        bool is_patched = referrer->first_patch != 0 &&
                          client->patches.items[referrer->first_patch - 1].remote == remote;
        if (referrer->shown == NULL || referrer->shown->count <= NET_SHORT_SECTION || is_patched) {
            continue;
        }
        if (!net_push(client->world, &client->patches,
                      (net_patch){remote, referrer->first_patch})) {
            return false;
        }
        referrer->first_patch = client->patches.count;
    }
    return true;
}

static qn_entity entity_of_resource(const qn_client *client, const qn_component_info *resource) {
    qn_entity entity = qn_resource_entity_id(client->world, resource->component);
    if (entity != 0) {
        return entity;
    }
    NET_FOR_LISTED(other, client, NET_DUE) {
        if (other->resource == resource && other->local != 0 && other->is_spawning) {
            return other->local;
        }
    }
    return qn_edit_spawn(client->edit);
}

// The server may have given a resource a new entity. Of two that claim it, the later has it.
static bool claim_resource(qn_client *client, net_replica *replica) {
    qn_entity entity = entity_of_resource(client, replica->resource);
    if (entity == 0) {
        return false;
    }
    net_replica *holder = net_replica_in(client, &client->by_local, entity);
    if (holder != NULL) {
        const net_kept *rival = net_newest(holder);
        if (rival != NULL && rival->stamp > net_newest(replica)->stamp) {
            return true;
        }
        if (!patch_referrers(client, holder->remote)) {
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
    if (!qn_id_map_reserve(client->world, &client->by_local, 1) ||
        (replica->key != 0 && !qn_net_reserve_key(client))) {
        return false;
    }
    if (replica->resource != NULL) {
        return claim_resource(client, replica);
    }
    qn_entity offered = qn_net_key_holder(client, replica->key);
    if (qn_alive(client->world, offered) && qn_id_map_get(&client->by_local, offered) == 0) {
        qn_net_hold_entity(client, replica, offered);
        replica->is_unknown = true;
        return true;
    }
    qn_entity entity = qn_edit_spawn(client->edit);
    if (entity == 0) {
        return false;
    }
    qn_net_hold_entity(client, replica, entity);
    replica->is_spawning = replica->is_new = true;
    return true;
}

static bool add_arrivals(qn_client *client) {
    NET_FOR_LISTED(replica, client, NET_DUE) {
        if (replica->local != 0 || replica->history.count == 0) {
            continue;
        }
        if (!give_entity(client, replica) || !patch_referrers(client, replica->remote)) {
            return false;
        }
    }
    return true;
}

// A resource's entity stays, as it does when the game removes the resource.
static bool take_away(const qn_client *client, qn_entity entity,
                      const qn_component_info *resource) {
    if (resource == NULL) {
        return qn_edit_despawn(client->edit, entity) == QN_OK;
    }
    return qn_edit_entity(client->edit, entity, NULL, 0, &resource->component, 1) == QN_OK &&
           qn_edit_origin(client->edit, (qn_origin){.entity = entity}) == QN_OK;
}

// After the arrivals, one of which may have taken over the resource of one that goes.
static bool add_departures(qn_client *client) {
    NET_FOR_LISTED(replica, client, NET_DUE) {
        if (!replica->is_doomed) {
            continue;
        }
        if (qn_alive(client->world, replica->local) &&
            !take_away(client, replica->local, replica->resource)) {
            return false;
        }
        if (!patch_referrers(client, replica->remote)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < client->ghosts.count; i++) {
        qn_entity ghost = client->ghosts.items[i];
        if (qn_alive(client->world, ghost) && qn_id_map_get(&client->by_local, ghost) == 0 &&
            !take_away(client, ghost, qn_resource_of(client->world, ghost))) {
            return false;
        }
    }
    return true;
}

static bool is_predicted(const qn_client *client, const net_replica *replica) {
    return client->predicted != NULL && !replica->is_new &&
           qn_alive(client->world, replica->local) &&
           qn_query_match(client->predicted, replica->local, NULL) == QN_MATCH_YES;
}

// A rewind has chosen some of the versions already.
static void choose_version(qn_client *client, net_replica *replica) {
    if (replica->showing != NULL || replica->history.count == 0) {
        return;
    }
    if (is_predicted(client, replica)) {
        replica->is_unknown = true;
        net_hold_back(client, replica);
    } else {
        replica->showing = net_newest(replica)->version;
    }
}

static bool note_references(qn_client *client, net_replica *replica) {
    replica->has_new_references =
        replica->is_unknown ||
        (replica->shown != replica->showing &&
         qn_net_references_differ(&client->schema, replica->shown, replica->showing));
    if (!replica->has_new_references) {
        return true;
    }
    qn_net_forget_mentions(client, replica);
    return qn_net_note_references(&client->schema, replica->showing, false, client->referrers,
                                  net_index_of(client, replica));
}

static bool add_values(qn_client *client) {
    NET_FOR_LISTED(replica, client, NET_DUE) {
        if (replica->is_doomed || !net_has_entity(client, replica)) {
            continue;
        }
        if (replica->needs_origin &&
            qn_edit_origin(client->edit, qn_net_origin_for(client, replica)) != QN_OK) {
            return false;
        }
        choose_version(client, replica);
        if (replica->showing != NULL &&
            !(note_references(client, replica) && qn_net_show_values(client, replica))) {
            return false;
        }
    }
    return true;
}

static void retire(qn_client *client, net_replica *replica) {
    qn_net_release_entity(client, replica);
    client->weight -= replica->weight;
    replica->weight = 0;
    replica->remote = 0;
    replica->is_doomed = replica->is_new = replica->is_held = false;
    net_append(&client->spare, net_index_of(client, replica));
}

static void end_pass(net_replica *replica) {
    replica->showing = NULL;
    replica->first_patch = 0;
    replica->is_spawning = replica->is_rewound = replica->has_new_references = false;
    replica->needs_patches = replica->needs_links = replica->has_unsorted_targets = false;
}

// Only after the observers, which may ask about the entities that go.
static void take_over(qn_client *client) {
    NET_FOR_LISTED(replica, client, NET_DUE) {
        if (replica->is_doomed) {
            retire(client, replica);
        } else if (replica->showing != NULL) {
            net_replace(&client->pool, &replica->shown, net_hold(replica->showing));
            bool was_new = replica->is_new;
            replica->is_new = false;
            // The game is about to change what was rewound.
            replica->is_unknown = replica->is_rewound;
            if (replica->is_rewound || (was_new && is_predicted(client, replica))) {
                net_hold_back(client, replica);
            }
        }
        replica->needs_origin = false;
        replica->is_listed[NET_DUE] = false;
        end_pass(replica);
    }
    client->lists[NET_DUE].count = 0;
    client->ghosts.count = 0;
}

// What was noted of the replicas is now of no use, so the next try compares them with the world.
static void take_back(qn_client *client) {
    for (uint32_t i = 0; i < client->unplaced.count; i++) {
        client->unplaced.items[i].member->is_unplaced = false;
    }
    NET_FOR_LISTED(replica, client, NET_DUE) {
        if (replica->is_spawning) {
            qn_net_release_entity(client, replica);
        }
        qn_net_forget_mentions(client, replica);
        replica->is_unknown = true;
        end_pass(replica);
    }
}

static void empty_list(qn_client *client, unsigned list) {
    NET_FOR_LISTED(replica, client, list) {
        replica->is_listed[list] = false;
    }
    client->lists[list].count = 0;
}

// This is the last moment at which the values' types are sure to be as they were.
static void when_sure(void *client) {
    qn_net_free_fresh(client, true);
}

static bool gather(qn_client *client) {
    return add_arrivals(client) && add_departures(client) && add_values(client) &&
           qn_net_show_links(client) && qn_net_show_orders(client);
}

static bool show_due(qn_client *client) {
    assert(client->edit == NULL);
    qn_status status = QN_ERROR_MEMORY;
    bool is_applied = false;
    client->edits++;
    client->edit = qn_edit_begin(client->world);
    if (client->edit != NULL && gather(client)) {
        qn_edit_when_sure(client->edit, when_sure, client);
        status = qn_edit_commit_telling(client->edit, &is_applied);
    } else if (client->edit != NULL) {
        qn_edit_cancel(client->edit);
    }
    client->edit = NULL;
    if (is_applied) {
        take_over(client);
    } else {
        qn_net_free_fresh(client, false);
        take_back(client);
    }
    empty_list(client, NET_RELINKED);
    empty_list(client, NET_UNSORTED);
    client->patches.count = 0;
    client->unplaced.count = 0;
    qn_net_arena_reset(client->world, &client->arena);
    return net_is_over(status);
}

// What is no longer predicted catches up, and a link that closed a cycle is tried again.
static void review_waiting(qn_client *client) {
    net_numbers *held = &client->lists[NET_HELD];
    uint32_t still_held = 0;
    NET_FOR_LISTED(replica, client, NET_HELD) {
        if (replica->is_held &&
            (!qn_alive(client->world, replica->local) || is_predicted(client, replica))) {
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

bool qn_net_show(qn_client *client) {
    // Nothing tells the client when a wait is over, so it has to look. With many waiting it looks
    // less often, or a burst of datagrams would cost their number times that of those who wait.
    uint64_t waiting = (uint64_t)client->lists[NET_HELD].count + client->lists[NET_BLOCKED].count;
    client->reviews += REVIEWS_A_CALL + (uint64_t)REVIEWS_A_CHANGE * client->lists[NET_DUE].count;
    if (client->reviews >= waiting) {
        client->reviews = 0;
        review_waiting(client);
    }
    return (client->lists[NET_DUE].count == 0 && client->ghosts.count == 0) || show_due(client);
}

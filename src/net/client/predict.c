// Rewinding, match keys, and the values between two ticks.
#include "net/client/predict.h"

#include "net/client/apply/apply.h"
#include "net/client/locals.h"
#include "net/client/session.h"

#include <math.h>

const net_kept *qn_net_settled_version(const qn_client *client, const net_replica *replica) {
    uint32_t at = replica->history.count - 1;
    while (at > 0 && replica->history.items[at].stamp > client->connection.settled.stamp) {
        at--;
    }
    return &replica->history.items[at];
}

// Observers may add to the list meanwhile.
static bool undo_guesses(qn_client *client) {
    while (client->keys.guesses.count > 0) {
        net_guess guess = client->keys.guesses.items[--client->keys.guesses.count];
        // It has been adopted, or a restore has given its handle to another.
        if (net_replica_behind(client, guess.entity) != NULL ||
            qn_incarnation(client->world, guess.entity) != guess.incarnation) {
            continue;
        }
        if (qn_alive(client->world, guess.entity) &&
            !net_is_over(qn_despawn(client->world, guess.entity))) {
            client->keys.guesses.count++;
            return false;
        }
        qn_net_take_key(&client->keys, guess.key, guess.entity);
    }
    return true;
}

void qn_net_forget_old_guesses(qn_client *client) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < client->keys.guesses.count; i++) {
        net_guess guess = client->keys.guesses.items[i];
        if (net_replica_behind(client, guess.entity) != NULL) {
            continue;
        }
        if (qn_alive(client->world, guess.entity)) {
            client->keys.guesses.items[kept++] = guess;
        } else {
            qn_net_take_key(&client->keys, guess.key, guess.entity);
        }
    }
    client->keys.guesses.count = kept;
}

static void make_rewind_due(qn_client *client, net_replica *replica) {
    replica->applying = qn_net_settled_version(client, replica)->version;
    replica->is_unknown = replica->is_rewound = true;
    net_enlist(client, NET_DUE, replica);
}

static bool can_be_revived(const qn_client *client, const net_replica *replica) {
    return replica->copy.local != 0 && replica->history.count > 0 &&
           !qn_alive(client->world, replica->copy.local);
}

static bool is_owned_by(const qn_client *client, const net_replica *replica, qn_entity owner) {
    NET_FOR_SECTIONS(section, replica->applied) {
        const net_item *item = &client->schema.items.items[section.item];
        if (item->kind != NET_LINKS || !item->info->is.owned) {
            continue;
        }
        NET_FOR_LINKS(link, item, section) {
            if (*link == owner) {
                return true;
            }
        }
    }
    return false;
}

// The next edit gives it a new entity. `rewinding` has room for every replica.
static void revive(qn_client *client, net_replica *replica) {
    qn_net_release_entity(client, replica);
    replica->is_unknown = true;
    net_enlist(client, NET_DUE, replica);
    qn_vector_append(&client->rewinding, net_index_of(client, replica));
}

// Brings back the predicted entities that the game has despawned, and all that died with them.
static void undo_despawns(qn_client *client) {
    net_cells *revived = &client->rewinding;
    revived->count = 0;
    NET_FOR_LISTED(replica, client, NET_HELD) {
        if (replica->is_held && can_be_revived(client, replica)) {
            revive(client, replica);
            make_rewind_due(client, replica);
        }
    }
    // The list grows meanwhile, which takes in the children's children.
    for (uint32_t i = 0; i < revived->count; i++) {
        qn_entity owner = net_replica_at(client, revived->items[i])->copy.remote;
        qn_referrer from;
        for (uint32_t at = 0; qn_referrers_next(client->replicas.waiting.referrers,
                                                qn_entity_slot(owner), &at, &from);) {
            net_replica *referrer = net_replica_at(client, from.entity);
            if (can_be_revived(client, referrer) && is_owned_by(client, referrer, owner)) {
                revive(client, referrer);
            }
        }
    }
}

// Those with NetPredicted are listed once, from the declaration's query.
static bool list_matches(qn_client *client, qn_query *query, net_cells *entities) {
    if (query == NULL) {
        return true;
    }
    bool may_repeat = client->declared != NULL && query != client->declared;
    qn_iter it = qn_query_iter(query);
    while (qn_next(&it)) {
        for (size_t i = 0; i < it.count; i++) {
            if (may_repeat &&
                qn_query_match(client->declared, it.entities[i], NULL) == QN_MATCH_YES) {
                continue;
            }
            if (!qn_vector_push(client->world, entities, it.entities[i])) {
                qn_iter_end(&it);
                return false;
            }
        }
    }
    return it.status == QN_OK;
}

bool qn_net_list_predicted(qn_client *client, net_cells *entities) {
    entities->count = 0;
    return list_matches(client, client->declared, entities) &&
           list_matches(client, client->predicted, entities);
}

// Makes the predicted replicas due, each with the version that it is to go back to.
static bool rewind_predicted(qn_client *client) {
    net_cells *found = &client->rewinding;
    // Nothing may fail once a version is chosen, as only an edit lets go of it.
    if (!qn_net_list_predicted(client, found) ||
        !qn_vector_reserve(client->world, found, client->replicas.copies.count)) {
        return false;
    }
    for (uint32_t i = 0; i < found->count; i++) {
        net_replica *replica = net_replica_behind(client, found->items[i]);
        if (replica != NULL && replica->history.count > 0) {
            make_rewind_due(client, replica);
        }
    }
    undo_despawns(client);
    return true;
}

bool qn_net_rewind(qn_client *client) {
    bool predicts = client->predicted != NULL || client->declared != NULL;
    return undo_guesses(client) && (!predicts || rewind_predicted(client)) && qn_net_apply(client);
}

qn_status qn_client_rewind(qn_client *client, qn_rewind *rewind) {
    *rewind = (qn_rewind){0};
    if (client == NULL) {
        return QN_ERROR_INVALID;
    }
    if (client->declared != NULL) {
        return qn_fail(client->world, QN_ERROR_STATE,
                       "a client that has declared its prediction rewinds by itself");
    }
    qn_status status = qn_net_client_enter(client, "rewind");
    if (status != QN_OK) {
        return status;
    }
    bool done = client->connection.settled.stamp == 0 || qn_net_rewind(client);
    *rewind = client->connection.settled.rewind;
    client->is_busy = false;
    return qn_net_status(client->world, done);
}

qn_entity qn_client_offer(qn_client *client, uint64_t key, qn_entity entity, bool predicted) {
    if (client == NULL || (!client->is_busy && !qn_net_reclaim_entities(client))) {
        return 0;
    }
    qn_world *world = client->world;
    qn_entity holder = qn_net_key_holder(client->world, &client->keys, key);
    if (entity == 0 || (!qn_alive(world, entity) && !qn_is_deferred(world))) {
        qn_fail(world, QN_ERROR_DEAD, "cannot offer an entity that is not alive");
        return 0;
    }
    if (key == 0) {
        qn_fail(world, QN_ERROR_INVALID, "a match key must not be zero");
        return 0;
    }
    if (holder == entity) {
        return holder;
    }
    if (net_replica_behind(client, entity) != NULL) {
        qn_fail(world, QN_ERROR_INVALID, "cannot offer an entity that is the server's already");
        return 0;
    }
    // The key has its entity already, so this one is a duplicate.
    if (qn_alive(world, holder)) {
        return qn_despawn(world, entity) == QN_OK ? holder : 0;
    }
    qn_origin origin = {.entity = entity,
                        .receiver = client->replicas.copies.receiver,
                        .kind = predicted ? NET_ORIGIN_GUESS : NET_ORIGIN_OFFER,
                        .remote = key};
    if (!qn_net_reserve_key(client->world, &client->keys) ||
        !qn_vector_reserve_more(world, &client->keys.guesses, predicted) ||
        qn_set(world, entity, QuoinOrigin, origin) != QN_OK) {
        return 0;
    }
    if (predicted) {
        qn_vector_append(&client->keys.guesses, net_guess_of(client->world, key, entity));
    }
    qn_net_give_key(client->world, &client->keys, key, entity);
    return entity;
}

bool qn_client_bracket_id(qn_client *client, qn_entity entity, qn_component component, size_t size,
                          double tick, qn_bracket *bracket) {
    *bracket = (qn_bracket){0};
    if (client == NULL || qn_net_client_follow(client) != QN_OK) {
        return false;
    }
    const net_replica *replica = net_replica_behind(client, entity);
    uint32_t index = net_item_of(&client->schema, component);
    if (replica == NULL || replica->history.count == 0) {
        return false;
    }
    if (replica->resource != NULL && replica->resource->component.id == component.id) {
        index = net_section_at(net_newest(replica)->version, 0).item;
    }
    const net_item *item = index == NET_NO_ITEM ? NULL : &client->schema.items.items[index];
    if (item == NULL || item->kind == NET_LINKS || size != item->plan->size || isnan(tick)) {
        qn_fail(client->world, QN_ERROR_INVALID, "cannot interpolate: %s",
                isnan(tick) ? "the tick is not a number"
                            : "no component of that name and size is replicated");
        return false;
    }
    const net_kept *from = NULL;
    const net_kept *to = NULL;
    for (uint32_t i = 0; i < replica->history.count && (to == NULL || (double)to->tick <= tick);
         i++) {
        const net_kept *kept = &replica->history.items[i];
        if (net_find_section(kept->version, index).cells != NULL) {
            from = from == NULL || (double)kept->tick <= tick ? kept : from;
            to = kept;
        }
    }
    if (from == NULL) {
        return false;
    }
    qn_net_shown_reset(client->world, &client->bracket);
    net_inflater with = {client->world, NULL, qn_net_to_local, client};
    *bracket = (qn_bracket){
        qn_net_show(&client->bracket, with, item, net_find_section(from->version, index).cells),
        qn_net_show(&client->bracket, with, item, net_find_section(to->version, index).cells),
        from->tick, to->tick,
        to->tick > from->tick ? (tick - (double)from->tick) / (double)(to->tick - from->tick) : 0};
    return bracket->from != NULL && bracket->to != NULL;
}

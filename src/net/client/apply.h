// Bringing the world into line with the replicas, as one edit, so that an observer finds all of it
// in place.
//
// While the edit is gathered, each replica that it writes has its next version in `showing`, and
// one that it spawns has its handle already. If the edit fails, those handles are taken back and
// everything stays due. A function that returns false has reported why, and the edit must then be
// cancelled.
#ifndef QUOIN_NET_CLIENT_APPLY_H
#define QUOIN_NET_CLIENT_APPLY_H

#include "net/client/client.h"

#define NET_FOR_LISTED(replica, client, list)                                                   \
    for (uint32_t replica##_at = 0; replica##_at < (client)->lists[list].count; replica##_at++) \
        for (net_replica *replica =                                                             \
                 &(client)->replicas.items[(client)->lists[list].items[replica##_at]];          \
             replica != NULL; replica = NULL)

#define NET_FOR_LINKS(link, item, section)                          \
    for (uint64_t *link = (section).cells;                          \
         link != NULL && link < (section).cells + (section).length; \
         link = qn_net_pass_link(item, link, NULL, NULL))

// The entities that a long version names, and that have come or gone in this edit.
#define NET_FOR_PATCHES(patch, client, replica)                                                \
    for (const net_patch *patch = net_patch_at(client, (replica)->first_patch); patch != NULL; \
         patch = net_patch_at(client, patch->next))

QN_INLINE const net_patch *net_patch_at(const qn_client *client, uint32_t number) {
    return number == 0 ? NULL : &client->patches.items[number - 1];
}

// Whether it has an entity once the edit is committed. The game may have despawned it.
QN_INLINE bool net_has_entity(const qn_client *client, const net_replica *replica) {
    return replica->is_spawning || qn_alive(client->world, replica->local);
}

// The version that its entity will stand for by then.
QN_INLINE const net_version *net_version_of(const net_replica *replica) {
    return replica->showing != NULL ? replica->showing : replica->shown;
}

// Whether the world may lack what the new section says, whatever has become of the entities in it.
QN_INLINE bool net_section_is_new(const net_replica *replica, const net_pairing *pair) {
    return replica->is_unknown ||
           (pair->old.cells != pair->new.cells && !net_same_section(pair->old, pair->new));
}

// Whether a section that names entities is dealt with whole, or else only where they have come or
// gone.
QN_INLINE bool net_goes_whole(const net_replica *replica, net_section section) {
    return replica->has_new_references || !net_is_long(section);
}

// show.c. A net_translate for the edit: it also gives the entities that are yet to be spawned.
qn_entity qn_net_to_edited(qn_entity remote, void *client);

// Those of net_version_of, which are made when first needed. Null on failure.
net_mentions *qn_net_mentions_of(const qn_client *client, net_replica *replica);

// show_values.c. It also lists the replica for the two steps below, if they concern it.
bool qn_net_show_values(qn_client *client, net_replica *replica);

// Frees the values that were made for the edit, which has or has not taken over what they own.
void qn_net_free_fresh(qn_client *client, bool were_set);

// show_links.c
bool qn_net_show_links(qn_client *client);

// show_order.c. The first puts one of the edit's lists in `entities`.
bool qn_net_list_links(qn_client *client, qn_link_list list);

// Notes a new link, which stands last in its target's sources for now.
bool qn_net_note_source(qn_client *client, net_replica *target, const net_item *relation,
                        qn_entity source);

// Notes that a member of one of the replica's long sections is to be moved to its place.
bool qn_net_note_unplaced(qn_client *client, const net_replica *replica, net_member *member);
bool qn_net_show_orders(qn_client *client);

#endif

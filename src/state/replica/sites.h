// Where an entity's long values and lists of links name each remote entity.
//
// The entities that a list names may arrive over thousands of edits. Going through the whole list
// for each would be quadratic, so a receiver that is woken (waiting.h) looks up just the places
// that concern the newcomer. It fills this index from the values as they were sent, one item of the
// schema after another.
#ifndef QUOIN_STATE_REPLICA_SITES_H
#define QUOIN_STATE_REPLICA_SITES_H

#include "sdk/world_memory.h"

#include <quoin/id_map.h>

// The other end of a link. Those of one list follow each other, in its order.
typedef struct qn_list_member {
    qn_entity remote;
    uint32_t item;
    uint32_t start;   // of the link, in what was sent
    uint64_t written; // the last edit that wrote the link
    bool is_unplaced; // its link is new in this edit, and still stands at the end of the list
} qn_list_member;

// A reference or a list within a value.
typedef struct qn_site {
    uint32_t list;             // the site of the list that it is in, plus one; zero outside any
    uint32_t index;            // of its element in that list
    size_t offset;             // from the start of that list's elements, or of the value
    const qn_foreign *foreign; // of a list
} qn_site;

// A reference in a value, or in a link's data.
typedef struct qn_site_reference {
    qn_entity remote;
    uint32_t at;   // the site, or the member
    uint32_t next; // with the same item and slot, plus one
} qn_site_reference;

// Zeroed, it is empty.
typedef struct qn_sites {
    QN_VECTOR(qn_list_member) members;
    QN_VECTOR(qn_site) sites;
    QN_VECTOR(qn_site_reference) references;
    qn_id_map to_member; // these two go from an item and a slot to an index, plus one
    qn_id_map to_reference;
} qn_sites;

QN_API void qn_sites_free(const qn_world *world, qn_sites *sites);

// The member's list must have none in its slot yet.
QN_API bool qn_sites_add_member(const qn_world *world, qn_sites *sites, qn_list_member member);

// `at` is the index of a site or a member that has been added.
QN_API bool qn_sites_add_reference(const qn_world *world, qn_sites *sites, uint32_t item,
                                   qn_entity remote, uint32_t at);

// The member in a remote slot, of whichever generation, or null.
QN_API qn_list_member *qn_sites_member(const qn_sites *sites, uint32_t item, uint32_t slot);

// The item's references to a remote slot, and then null.
QN_API const qn_site_reference *qn_sites_first(const qn_sites *sites, uint32_t item, uint32_t slot);

QN_INLINE const qn_site_reference *qn_sites_next(const qn_sites *sites,
                                                 const qn_site_reference *reference) {
    return reference->next == 0 ? NULL : &sites->references.items[reference->next - 1];
}

#define QN_FOR_SITE_REFERENCES(reference, sites, item, slot)                     \
    for (const qn_site_reference *reference = qn_sites_first(sites, item, slot); \
         reference != NULL; reference = qn_sites_next(sites, reference))

// Writes a reference at its site in a value of the world's, unless the game has shortened a list
// around it.
QN_API void qn_sites_write(const qn_sites *sites, uint32_t site, void *value, qn_entity target);

#endif

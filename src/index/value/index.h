// An index on one field: a hash map from each value to the chain of the entities that have it, and,
// only while somebody asks for ranges, a list of them in order of value.
//
// It holds every entity that has the component, hidden or not, as of its last update. Any number of
// threads may walk it between updates; see walk.h.
#ifndef QUOIN_INDEX_VALUE_INDEX_H
#define QUOIN_INDEX_VALUE_INDEX_H

#include "index/field.h"
#include "index/follower.h"
#include "index/value/order.h"

// A slot's place in its chain. Slots are counted from one here, and zero is none.
typedef struct qn_index_entry {
    uint64_t key;
    uint32_t previous; // zero if it is in no chain, and QN_NO_INDEX if it is the first
    uint32_t next;
} qn_index_entry;

// Someone who walks the order bit by bit. Before the index next changes, it takes the reader off
// its list and tells it, while the walk still holds.
typedef struct qn_index_reader {
    void (*release)(void *context);
    void *context;
    struct qn_index_reader *next;
    struct qn_index_reader **link; // what points to it; null while it is on no list
} qn_index_reader;

struct qn_index {
    qn_lookup_view_ view; // first, for inlined calls; its tick is a kept one
    qn_follower follower;
    // From a key to its first slot. The tag is the entity's generation if it is the only one, which
    // spares a lookup all other memory, and otherwise zero.
    qn_map chains;
    qn_fixed_field field; // without a type while the component lacks such a field
    uint64_t revision;    // of the component, when the field was found
    qn_kind kind;         // of the field, when the entries were made
    uint32_t count;
    QN_VECTOR(qn_index_entry) entries; // by slot
    QN_VECTOR(char *) texts;           // by slot, copies of strings
    qn_order order;
    bool is_ordered;
    qn_index_reader *readers;
    size_t unasked; // changes to the order since it was last wanted
    char name[];    // "Player.id"
};

// The index of the field at that offset, or null. It changes nothing unless the component has been
// migrated since the last call.
qn_index *qn_index_at(const qn_core *core, const qn_info *info, size_t offset);

// Finds the field again if the component has been migrated. False if it is gone.
bool qn_index_has_field(qn_index *index);

// Catches up, and with `ordered` makes it fit for ranges. Only on the stepping thread, while no
// system runs; qn_matcher_refresh is such a moment. False if memory runs out.
bool qn_index_update(qn_index *index, bool ordered);

// Only on the stepping thread. Removing one that is on no list does nothing.
void qn_index_add_reader(qn_index *index, qn_index_reader *reader);
void qn_index_remove_reader(qn_index_reader *reader);

// Frees what the index holds, but not its follower.
void qn_index_empty(qn_index *index);

#endif

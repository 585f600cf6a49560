// A document that is being edited. It begins as one node that stands for the whole layout, and only
// the collections on the way to an edit are opened. The layout itself never changes, so an edit at
// one use of an anchor reaches no other.
//
// Everything lies in the load's scratch memory. A call that fails stops the load and gives null,
// and each call takes a null draft and then does nothing.
#ifndef QUOIN_SCENE_TEXT_DRAFT_H
#define QUOIN_SCENE_TEXT_DRAFT_H

#include "scene/parse/layout.h"

typedef enum qn_draft_kind {
    QN_DRAFT_KEPT, // its source as it is; nothing, if it has none
    QN_DRAFT_WORD, // a number, true, false or null
    QN_DRAFT_TEXT,
    QN_DRAFT_MAP,
    QN_DRAFT_SEQUENCE,
} qn_draft_kind;

typedef enum qn_draft_spread {
    QN_DRAFT_INLINE,   // between brackets, on one line
    QN_DRAFT_LINES,    // between brackets, with a line for each entry
    QN_DRAFT_INDENTED, // without brackets, where that is possible
} qn_draft_spread;

typedef struct qn_draft_entry qn_draft_entry;

typedef struct qn_draft {
    const qn_layout_node *source; // what it keeps, was opened from or replaces; or null
    const qn_layout_node *model;  // of a collection: one whose style it has, or null
    const char *text;
    qn_draft_entry *first; // in the order in which they were added, with the removed ones
    qn_draft_entry *last;
    uint32_t added; // how many those are
    uint32_t count; // of those that are not removed
    uint8_t kind;
    uint8_t spread;
    bool merges; // it has a merge key
    bool lists_entities;
} qn_draft;

struct qn_draft_entry {
    qn_draft_entry *next;
    qn_draft *owner;
    qn_draft *value;
    const char *key;            // by which it is found; null in a sequence
    const char *new_key;        // or null
    const qn_layout_node *home; // the collection that has its text, or null
    uint32_t position;          // there
    bool removed;
    bool is_merge;
    uint64_t rank; // entries are written in the order of their ranks
};

// A scalar that gets another text wherever it comes to stand.
typedef struct qn_respelling {
    const qn_layout_node *node;
    const char *text;
    bool is_spelt; // it is to be written as it is, and not as a string
} qn_respelling;

typedef struct qn_draft_file {
    qn_load *load;
    qn_source source;
    qn_layout_node layout;
    qn_draft root;
    bool json;
    QN_VECTOR(qn_respelling) respellings; // in the order of the source
    // The entries of long maps, by a hash of their owner and their key.
    qn_map index;
    QN_VECTOR(qn_draft_entry *) indexed;
} qn_draft_file;

void qn_draft_file_free(qn_draft_file *file);

// The node that a draft keeps, with an alias resolved. Null if it keeps none.
const qn_layout_node *qn_draft_kept(const qn_draft *draft);

bool qn_draft_is_map(const qn_draft *draft);
bool qn_draft_is_sequence(const qn_draft *draft);
// Any text but null.
bool qn_draft_is_scalar(const qn_draft *draft);

// How many items a sequence has, opened or not.
uint32_t qn_draft_length(const qn_draft *sequence);

// The value of a key in a node that may be null, through aliases and merge keys. Null if it is no
// map or lacks the key.
const qn_layout_node *qn_layout_find(const qn_draft_file *file, const qn_layout_node *map,
                                     const char *key);

// Whether a map, opened or not, has the key itself or through a merge key.
bool qn_draft_has(const qn_draft_file *file, const qn_draft *map, const char *key);

// How a collection looks that has no entries to go by: as `model` does or, without one, `spread`.
typedef struct qn_draft_style {
    const qn_layout_node *model;
    qn_draft_spread spread;
} qn_draft_style;

// Makes the draft a collection of that kind, with the entries that it has if it is one already.
// A map that is shared through an anchor stays so, behind a merge key.
qn_draft *qn_draft_open(qn_draft_file *file, qn_draft *draft, qn_draft_kind kind,
                        qn_draft_style style);

// The same for a map of entities, whose order matters: all its keys become its own.
qn_draft *qn_draft_open_flat(qn_draft_file *file, qn_draft *draft, qn_draft_style style);

// Gives a draft the entries of a collection as they are written.
bool qn_draft_expand(qn_draft_file *file, qn_draft *draft, const qn_layout_node *collection);

// Makes it an empty collection.
qn_draft *qn_draft_reset(qn_draft_file *file, qn_draft *draft, qn_draft_kind kind,
                         qn_draft_style style);

// `text` must last as the load does.
void qn_draft_set(qn_draft *draft, qn_draft_kind kind, const char *text);

// The first of an open map's own entries that has had the key, even if it is removed; or null.
qn_draft_entry *qn_draft_find(const qn_draft_file *file, const qn_draft *map, const char *key);

// The entry for a key, to edit. A new one has what a merge key gave, or else nothing.
qn_draft_entry *qn_draft_put(qn_draft_file *file, qn_draft *map, const char *key);

// Adds an entry that has nothing, at the end of an open collection. The key must last.
qn_draft_entry *qn_draft_add(qn_draft_file *file, qn_draft *collection, const char *key);

// Moves an entry with its comments to the end of another map, and gives it as it is there.
qn_draft_entry *qn_draft_move(qn_draft_file *file, qn_draft_entry *entry, qn_draft *map);

typedef struct qn_draft_member {
    qn_draft_entry *entry;
    bool is_newcomer; // it has no place of its own yet
} qn_draft_member;

// Orders some entries of one collection. Each newcomer goes next to its neighbour in the list. With
// `rearrange` the others first take the order of the list, among the places that they have.
bool qn_draft_order(qn_draft_file *file, const qn_draft_member *members, size_t count,
                    bool rearrange);

void qn_draft_remove(qn_draft_entry *entry);

// Leaves an open map without the key, even if a merge key gave it.
void qn_draft_remove_key(qn_draft_file *file, qn_draft *map, const char *key);

static inline qn_draft *qn_draft_value(const qn_draft_entry *entry) {
    return entry != NULL ? entry->value : NULL;
}

#endif

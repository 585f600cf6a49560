// Facts: what an edit has changed, each with its state before and after.
//
// The place of a link in each of its two lists is given by the member before it. Only the links
// that `moved` are put back in place. The others keep their order among themselves, so moving one
// of a million children takes two facts: its own link, and the link that followed it.
#ifndef QUOIN_HISTORY_FACT_H
#define QUOIN_HISTORY_FACT_H

#include "history/layout.h"

typedef enum qn_moment {
    QN_BEFORE,
    QN_AFTER,
} qn_moment;

typedef enum qn_fact_kind {
    QN_FACT_TYPE,  // of `component`, which a scene has changed
    QN_FACT_LIFE,  // of `entity`; `component` is the resource whose entity it is, if any
    QN_FACT_VALUE, // of `entity`
    QN_FACT_LINK,  // from `entity` to `target`
} qn_fact_kind;

typedef struct qn_fact_state {
    void *value;            // null for a tag, and for what is absent or lost
    qn_kept_layout *layout; // of the value; null if there never was one
    qn_entity previous[2];  // by qn_side; null for the first of a list
    bool present;
} qn_fact_state;

typedef struct qn_fact {
    uint64_t component;
    qn_entity entity;
    qn_entity target;
    qn_fact_state states[2]; // by qn_moment
    uint8_t kind;
    bool moved[2]; // by qn_side
} qn_fact;

// Facts that own their values.
typedef struct qn_facts {
    QN_VECTOR(qn_fact) list;
    qn_arena values; // while they are recorded
    char *block;     // afterwards
} qn_facts;

void qn_facts_free(const qn_heap *heap, qn_facts *facts);

// Ends the values of one layout.
void qn_facts_lose(const qn_heap *heap, qn_facts *facts, const qn_kept_layout *layout);

// Shows `visit` every handle, those within values included.
void qn_facts_visit_entities(qn_facts *facts, void (*visit)(qn_entity *reference, void *context),
                             void *context);

// Finds facts by what they are about, for as long as no handle in them changes.
typedef struct qn_fact_index {
    qn_map positions;
} qn_fact_index;

// The position of the fact that is about the same as `subject`, or QN_NO_INDEX.
uint32_t qn_fact_find(const qn_fact_index *index, const qn_fact *facts, const qn_fact *subject);

// The map must have room.
void qn_fact_enter(qn_fact_index *index, const qn_fact *facts, uint32_t position);
bool qn_fact_index_fill(const qn_heap *heap, qn_fact_index *index, const qn_fact *facts,
                        uint32_t count);

// Null for a component that only an edit which failed had registered.
QN_INLINE qn_info *qn_fact_info(const qn_store *store, const qn_fact *fact) {
    return qn_store_info(store, (qn_component){.id = fact->component});
}

// The state of a fact in the world now. Its value is the world's, and it has no layout.
qn_fact_state qn_fact_read(const qn_store *store, const qn_fact *fact);

// Whether the two states have different values. Both must be present.
bool qn_fact_values_differ(const qn_fact *fact);

// Whether it is one of the components in which scenes and live prefabs keep what their files said.
// Those hold indexes into their own lists and each other's, so they change only as a whole.
bool qn_is_scene_state(const qn_type *type);

// Makes a state's value a copy of what it was, in `place`, and the state a user of its layout.
// False after reporting a failure; the state then owns nothing.
bool qn_fact_state_own(qn_core *core, qn_fact_state *state, void *place);

#endif

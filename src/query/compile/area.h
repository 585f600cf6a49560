// A term on a space that has no variable, and the entities that pass it.
#ifndef QUOIN_QUERY_COMPILE_AREA_H
#define QUOIN_QUERY_COMPILE_AREA_H

#include "index/space/space.h"
#include "query/syntax/syntax.h"

// They are found before a run, so what the run moves does not change what it matches.
typedef struct qn_area {
    qn_found found;
    QN_VECTOR(uint64_t) marks; // a bit for the slot of each
    const qn_info *off;        // the tag of those that cannot be among the nearest, or null

    // What they were found for. No space has the id zero.
    uint64_t space_id;
    uint64_t edition;
    uint64_t version;
    double numbers[QN_MAX_ARGUMENTS];
} qn_area;

// For a live entity.
QN_INLINE bool qn_area_holds(const qn_area *area, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    return slot / 64 < area->marks.capacity && qn_has_bit(area->marks.items[slot / 64], slot % 64);
}

// Each of these leaves a message with a caret in `text` if it fails, without reporting it.

// The space of a term's component, if it has one with as many axes as the term's numbers need.
qn_space *qn_area_find_space(const qn_core *core, const qn_info *info, const qn_clause *term,
                             const char *text, qn_error *error);

// Checks the radius or the count that a term begins with, if it is of such a kind.
bool qn_area_check_extent(const qn_clause *term, double extent, const char *text, qn_error *error);

#endif

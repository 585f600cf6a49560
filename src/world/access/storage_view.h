// Reading a world's storage as it lies, for writing a snapshot.
#ifndef QUOIN_WORLD_ACCESS_STORAGE_VIEW_H
#define QUOIN_WORLD_ACCESS_STORAGE_VIEW_H

#include <quoin/component.h>
#include <quoin/detail/inline.h>

typedef struct qn_slot_view {
    const qn_record_ *records; // a free slot's `row` is the next free one
    uint32_t record_count;
    uint32_t count;      // those beyond the records are taken, dead, and of generation 1
    uint32_t first_free; // or UINT32_MAX
} qn_slot_view;

// Refuses to do `what` while systems other than exclusive ones run.
QN_API qn_status qn_view_slots(const qn_world *world, const char *what, qn_slot_view *slots);

// The entities of the tables, in the order of iteration; false after the last. Some have none. Each
// column is an array that begins with the first entity's value.
QN_API bool qn_view_table(const qn_world *world, uint32_t index, const qn_entity **entities,
                          uint32_t *count);

// The same for a sparse component. Of a relation it gives only the number of links.
QN_API uint32_t qn_view_members(const qn_world *world, qn_component component,
                                const qn_entity **entities);

typedef struct qn_link_view {
    uint32_t source; // slots
    uint32_t target;
    const void *data;
} qn_link_view;

// Lists all of a relation's links, either target by target or source by source: by slot, and then
// in their order at that end.
QN_API void qn_view_links(const qn_world *world, qn_component relation, bool by_source,
                          qn_link_view *views);

#endif

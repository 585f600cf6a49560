// Reading a world's storage as it lies, and filling an empty world with exactly that, for
// snapshots. Like edit.h it is not installed, and promises nothing outside the project.
#ifndef QUOIN_WORLD_EDIT_RESTORE_H
#define QUOIN_WORLD_EDIT_RESTORE_H

#include "world/edit/edit.h"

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

typedef struct qn_image_column {
    const qn_component_info *info;
    char *values; // need not be aligned, unless they own anything
} qn_image_column;

typedef enum qn_image_kind {
    QN_IMAGE_TABLE,   // spawns its entities
    QN_IMAGE_MEMBERS, // gives them one more component
    QN_IMAGE_LINKS,   // makes them the sources of links, each last at both ends
} qn_image_kind;

typedef struct qn_image_sheet {
    qn_image_kind kind;
    uint32_t count;
    const qn_entity *entities;
    qn_image_column *columns;
    uint32_t column_count;
    const qn_entity *targets;
    // Unless null, the same links again, source by source, in the order of each one's targets.
    const qn_entity *ordered_sources;
    const qn_entity *ordered_targets;
} qn_image_sheet;

typedef struct qn_image_resource {
    qn_component component;
    qn_entity entity;
} qn_image_resource;

// A whole world. Its maker has checked that it keeps every rule of one.
typedef struct qn_image {
    const uint32_t *generations; // by slot
    uint32_t slot_count;
    const qn_entity *free_handles; // in the order of their reuse
    uint32_t free_count;
    qn_image_sheet *sheets; // the tables come first
    uint32_t sheet_count;
    const qn_image_resource *resources;
    uint32_t resource_count;
} qn_image;

// Refuses if anything is queued, or if the world has entities that are not to be replaced. Due
// before the edit begins.
QN_API qn_status qn_edit_check_install(const qn_world *world, bool replace);

// Despawns everything and fills the world, in an edit that has only registered types and is
// committed next. On success the image's values have moved into the world, and its add, set and
// link observers have been called.
QN_API qn_status qn_edit_install(qn_edit *edit, const qn_image *image);

#endif

// Filling a world with exactly what a snapshot held: the same handles, rows and order of links.
//
// This replaces the slots themselves and copies whole columns, which no list of changes can say. So
// it takes the steps of a transaction by itself, and only the old entities end in a real one.
#ifndef QUOIN_WORLD_EDIT_IMAGE_H
#define QUOIN_WORLD_EDIT_IMAGE_H

#include "world/edit/edit.h"

typedef struct qn_image_column {
    const qn_component_info *info;
    char *values; // need not be aligned, unless they own anything
} qn_image_column;

typedef enum qn_image_kind {
    QN_IMAGE_TABLE,   // spawns its entities
    QN_IMAGE_MEMBERS, // gives them one more component
    QN_IMAGE_LINKS,   // makes them the sources of links, each last at both ends
} qn_image_kind;

typedef struct qn_image_batch {
    qn_image_kind kind;
    uint32_t count;
    const qn_entity *entities;
    qn_image_column *columns;
    uint32_t column_count;
    const qn_entity *targets;
    // Unless null, the same links again, source by source, in the order of each one's targets.
    const qn_entity *ordered_sources;
    const qn_entity *ordered_targets;
} qn_image_batch;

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
    qn_image_batch *batches; // the tables come first
    uint32_t batch_count;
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

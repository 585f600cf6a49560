// Where an outer file finds the entities that a nested file has renamed or moved with `was`. It
// comes from the files alone, so a first load follows a rename just as a reload does.
#ifndef QUOIN_SCENE_RESOLVE_RENAMES_H
#define QUOIN_SCENE_RESOLVE_RENAMES_H

#include "scene/resolve/resolver.h"

// Where a path has led so far.
typedef struct qn_path_end {
    uint32_t entity; // QN_NO_INDEX for a former parent that is gone, and for the top level
    uint32_t number; // the entity, or for such a parent a number that no entity has
} qn_path_end;

static inline qn_path_end qn_path_end_at(uint32_t entity) {
    return (qn_path_end){entity, entity};
}

// Notes the former paths in one use of a nested file, once all its entities are listed.
void qn_renames_note(qn_resolver *resolver, const qn_file_scope *scope);

// Where a key led from there before a rename. Null if no `was` speaks of it.
const qn_path_end *qn_renames_step(qn_resolver *resolver, qn_path_end from, const char *key);

// The entity that a path from the current scope's top leads to, by present keys or else by former
// ones; or QN_NO_INDEX.
uint32_t qn_renames_follow(qn_resolver *resolver, const char *path);

#endif

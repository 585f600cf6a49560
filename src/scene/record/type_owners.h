// Which file each of the types that scenes have defined comes from.
//
// A record says whether its scene defined a type, but records fall behind the types: when another
// instance of the scene migrates one, and when a checkpoint, a snapshot or an undo brings an older
// record back. Types are outside the world's state, and so the world keeps this beside it too.
#ifndef QUOIN_SCENE_RECORD_TYPE_OWNERS_H
#define QUOIN_SCENE_RECORD_TYPE_OWNERS_H

#include "scene/common/load.h"

// A file is known by a digest of its path. A text has none, and is known by the digest of each
// version that has changed the type, and of the version before.
typedef struct qn_type_owner {
    uint64_t component; // its id
    uint64_t file;
} qn_type_owner;

uint64_t qn_owner_of_path(const char *path);

bool qn_type_is_owned_by(const qn_world *world, qn_type_owner owner);

// Makes room for so many calls of qn_type_owners_add.
bool qn_type_owners_reserve(qn_load *load, size_t count);
void qn_type_owners_add(const qn_world *world, qn_type_owner owner);
void qn_type_owners_forget(const qn_world *world, uint64_t component);

#endif

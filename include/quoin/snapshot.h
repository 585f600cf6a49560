// Snapshots: a whole world as bytes, which later versions of a program can load. Link with
// quoin-state. docs/internals/snapshot-format.md gives the format.
//
// Transient components and fields that are `not_saved` are left out. Memory comes from the world's
// allocator, except for what zstd takes while it works.
#ifndef QUOIN_SNAPSHOT_H
#define QUOIN_SNAPSHOT_H

#include "base.h"

QN_BEGIN_DECLARATIONS

// In a snapshot before compression, and in the values that it unpacks to.
#define QN_MAX_SNAPSHOT_BYTES ((size_t)1 << 31)

// Hears, every so many thousand values, which share of them is done. It must not call into the
// world. A small snapshot makes no call.
typedef struct qn_progress {
    void (*report)(double share, void *context);
    void *context;
} qn_progress;

typedef struct qn_snapshot_save_desc {
    bool compress; // with zstd
    qn_progress progress;
} qn_snapshot_save_desc;

// Writes a file beside `path`, syncs it and renames it, so a failure leaves the old file whole. It
// fails on an opaque value that is neither transient nor `not_saved`. It changes nothing, does not
// see changes that are queued, and is not for systems other than exclusive ones. `desc` may be
// null.
QN_API qn_status qn_snapshot_save(const qn_world *world, const char *path,
                                  const qn_snapshot_save_desc *desc);

// The same as bytes, or null on failure. Release them with qn_memory_resize(world, bytes, 0).
QN_API void *qn_snapshot_save_bytes(const qn_world *world, const qn_snapshot_save_desc *desc,
                                    size_t *length);

// None of its callbacks may call into the world.
typedef struct qn_snapshot_load_desc {
    const char *path;  // the file to read; beside `bytes`, only what messages call it
    const void *bytes; // in place of a file
    size_t length;
    // Despawns the entities that are there, once the load can no longer fail. Their remove and
    // unlink observers are called, and what those queue is dropped.
    bool replace;
    // Adds the entities to those that are there, under new handles. References follow them, or
    // become null if they were dead. Resources replace the world's.
    bool merge;
    size_t max_bytes; // default, and at most: QN_MAX_SNAPSHOT_BYTES
    qn_progress progress;
    // Once it has loaded, hears of each field or component that was dropped. Default: print to
    // standard error.
    void (*on_warning)(const char *message, void *context);
    // Once it has merged, hears each entity's two handles.
    void (*on_merged)(qn_entity saved, qn_entity merged, void *context);
    void *context;
} qn_snapshot_load_desc;

// Loads all of a snapshot or nothing. A world with entities needs `replace` or `merge`. Unless it
// merges, the world gets the same handles, free slots and iteration order; that is refused during a
// step, and ends the world's checkpoints. Either way it is refused while changes are queued.
//
// Components are found by name, then by former name, and their values converted as by
// qn_value_convert. Unknown ones are registered as the snapshot describes them, as a scene's are.
// Required components are not added. Once all is in place, add, set and link observers are called.
QN_API qn_status qn_snapshot_load(qn_world *world, const qn_snapshot_load_desc *desc);

QN_END_DECLARATIONS

#endif

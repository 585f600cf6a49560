// Reloading scenes when their files change. Link with quoin-scene.
#ifndef QUOIN_WATCH_H
#define QUOIN_WATCH_H

#include "scene.h"

QN_BEGIN_DECLARATIONS

typedef struct qn_watcher qn_watcher;

// Every callback is optional. The first two may use the world, and may destroy the watcher, which
// then calls no other.
typedef struct qn_watcher_desc {
    // After each reload, failed or not. A failed one is tried again when a file changes again.
    void (*on_reload)(qn_scene scene, qn_status status, void *context);
    void (*on_file)(const char *path, void *context); // for the files of qn_watcher_add
    void (*on_problem)(const qn_scene_problem *problem, void *context);
    void (*on_change)(const qn_scene_change *change, void *context);
    void *context;
    double interval; // the least seconds between two looks at the files; default: 0.2
    bool reset;
} qn_watcher_desc;

// Watches every scene and live prefab that the world has, or will have, from a file, with the files
// that it nests. A reload that a checkpoint or a snapshot takes back is applied again.
// `desc` may be null. A watcher may be destroyed before or after its world; null is ignored.
QN_API qn_watcher *qn_watcher_create(qn_world *world, const qn_watcher_desc *desc);
QN_API void qn_watcher_destroy(qn_watcher *watcher);

// Also watches a file that is no scene of the world, such as a script or a plain prefab.
QN_API qn_status qn_watcher_add(qn_watcher *watcher, const char *path);

// Call it between steps, with the time in seconds on any steady clock. A change is acted on once
// two looks in a row find the same content; a missing or empty file is waited for. Returns the
// first failure.
QN_API qn_status qn_watcher_poll(qn_watcher *watcher, double now);

QN_END_DECLARATIONS

#endif

// A load, a reload or an unload, from end to end.
#ifndef QUOIN_SCENE_API_REQUEST_H
#define QUOIN_SCENE_API_REQUEST_H

#include "scene/apply/patch.h"
#include "scene/live/reload.h"

typedef enum qn_request_kind {
    QN_REQUEST_LOAD,
    QN_REQUEST_RELOAD,
    QN_REQUEST_UNLOAD,
} qn_request_kind;

typedef struct qn_request {
    qn_request_kind kind;
    qn_scene scene; // a load fills it in
    qn_scene_desc desc;
    // If set, it sees the qn_kept_file of each file that was read or looked for, whatever came of
    // it. If it returns false the request ends there, with no change and no problem.
    bool (*approve)(const qn_kept_files *files, void *context);
    void *context;
    qn_prefab_copies prefab; // for a live prefab, which a load asks for with `desc.live`
    bool applied;            // the request has changed the world
} qn_request;

// For a world that makes changes at once.
qn_status qn_request_run(qn_world *world, qn_request *request);

// Refuses, and reports, a descriptor that lacks what `call` needs.
qn_status qn_request_check(const qn_world *world, const char *call, const qn_scene_desc *desc,
                           const qn_record *previous);

// Commits the patch's edit, if it has come that far, and ends the load.
qn_status qn_request_finish(qn_scene_patch *patch, bool prepared);

static inline const char *qn_request_name(const qn_scene_desc *desc) {
    return desc->path != NULL ? desc->path : "<text>";
}

#endif

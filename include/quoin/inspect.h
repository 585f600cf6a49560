// A web page and a JSON API that show and edit a running world. Link with quoin-inspect.
// docs/guides/inspector.md is the guide.
//
// It has no thread: the world is read and changed only within qn_inspector_poll. Everything here is
// for the stepping thread, between steps. Memory comes from the world's allocator, except for what
// libmicrohttpd and Jansson take. Every call ignores a null inspector, so a host can leave it off.
#ifndef QUOIN_INSPECT_H
#define QUOIN_INSPECT_H

#include "net.h"
#include "scene.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_INSPECT_BODY (1 << 20)  // bytes in a request
#define QN_MAX_INSPECT_REPLY (1 << 24) // bytes in a reply
#define QN_MAX_INSPECT_VALUE (1 << 18) // bytes of JSON in one value; a larger one is left out

typedef struct qn_inspector qn_inspector;

typedef struct qn_inspector_desc {
    uint16_t port;     // on 127.0.0.1; default: any that is free
    const char *title; // shown in the page; copied
    // Whose traffic to show. They must last as long as the inspector is polled.
    const qn_server *server;
    const qn_client *client;
} qn_inspector_desc;

// Starts listening, and switches on the timing of systems. `desc` may be null. Returns null on
// failure, as when the port is taken. It may be destroyed before or after its world.
QN_API qn_inspector *qn_inspector_create(qn_world *world, const qn_inspector_desc *desc);
QN_API void qn_inspector_destroy(qn_inspector *inspector);

// What to open in a browser. It holds the token, so whoever learns it can change the world.
QN_API const char *qn_inspector_url(const qn_inspector *inspector);

// Answers the requests that have arrived, after waiting up to `wait` seconds for one. A request
// that fails is no failure of this call: its error goes to the browser and to qn_last_error, and
// not to the error handler. Refused while the world queues its changes.
QN_API qn_status qn_inspector_poll(qn_inspector *inspector, double wait);

// Call it before each step, and skip the step if it gives false: the page has paused the world. A
// host that never calls it cannot be paused. True for a null inspector.
QN_API bool qn_inspector_take_step(qn_inspector *inspector);

// Give it what each step returned. The page shows a failure, in the words of qn_last_error, until a
// step succeeds after a reload or the user dismisses it.
QN_API void qn_inspector_note_step(qn_inspector *inspector, qn_status status);

// Says why the host itself takes no steps for now, which lasts until qn_inspector_take_step is next
// called. Meanwhile the page's Step is refused, and not stored up. `reason` is copied.
QN_API void qn_inspector_halt(qn_inspector *inspector, const char *reason);

// These three make the report of the last reload. Give them to a watcher, with the inspector as its
// context, or call them from callbacks of your own.
QN_API void qn_inspector_on_change(const qn_scene_change *change, void *inspector);
QN_API void qn_inspector_on_problem(const qn_scene_problem *problem, void *inspector);
QN_API void qn_inspector_on_reload(qn_scene scene, qn_status status, void *inspector);

// Reports the reload of a file that is no scene, such as a script. `error` is null on success.
// The page shows a file's failure, a scene's too, until that file is reloaded or it is dismissed.
QN_API void qn_inspector_note_file(qn_inspector *inspector, const char *path, const char *error);

QN_END_DECLARATIONS

#endif

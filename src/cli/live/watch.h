// Keeping a session's world in step with its files, for `quoin run --watch`.
#ifndef QUOIN_CLI_LIVE_WATCH_H
#define QUOIN_CLI_LIVE_WATCH_H

#include "cli/session/session.h"

#include <quoin/inspect.h>
#include <quoin/watch.h>

// It must not move while open. Zeroed, it watches nothing.
typedef struct file_watch {
    session *work;
    char *const *paths; // that the command was given
    size_t path_count;
    qn_watcher *watcher;
    qn_inspector *inspector;             // is told of each reload, unless null
    size_t counts[QN_SCENE_REORDER + 1]; // of the reload that is under way
    bool reloaded;                       // something was reloaded during the last poll
} file_watch;

// Watches the world's scenes, the scripts among these files, and what those require. The paths must
// last as long as it does.
bool file_watch_open(file_watch *watch, session *work, char *const *paths, size_t count);

// Reloads scenes and runs scripts again, and prints what came of it. A fault in a file is no
// failure of the session. Returns whether anything was reloaded.
bool file_watch_poll(file_watch *watch, double now);
void file_watch_close(file_watch *watch);

#endif

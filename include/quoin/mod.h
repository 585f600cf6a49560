// Mods: scripts that may use only a part of a world, within limits. Link with quoin-lua.
//
// Each mod has a Lua state of its own, which the library makes, so the host needs none. A mod is a
// module: qn_module_remove unloads it, and qn_module_find says whether it has failed.
#ifndef QUOIN_MOD_H
#define QUOIN_MOD_H

#include "base.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_MOD_NAME 48        // bytes
#define QN_MAX_MOD_COMPONENTS 64  // and relations, that one mod declares
#define QN_MAX_MOD_STREAMS 64     // of random numbers, that one mod uses
#define QN_MAX_MOD_SCHEDULES 64   // that one mod adds systems to
#define QN_MAX_MOD_CALLBACKS 1024 // the systems, sets and observers of one mod
#define QN_MAX_MOD_RATE 1000      // passes a second, of a mod's fixed set

// Zero is the default. A turn is one run of the mod's source, or of one of its systems or
// observers, with all that this sets off.
typedef struct qn_mod_limits {
    size_t memory;         // bytes in its Lua state, and as many in the world; default: 32 MiB
    uint64_t instructions; // in a turn; default: 50 million
    double seconds;        // of the processor's time, in a turn; default: 1
    size_t entities;       // that it has spawned and that are alive; default: 10000
} qn_mod_limits;

typedef struct qn_mod_desc {
    const char *name;   // letters, digits and underscores
    const char *source; // Lua text, which finds the world in the global `world`
    size_t length;      // of the source; default: up to its zero byte

    // The components, relations, resources and events that it may use besides those that it
    // declares. Each list ends with null. It may read what it may write.
    const char *const *reads;
    const char *const *writes;
    qn_mod_limits limits;

    // Hears once that the mod has failed and is switched off, if that happens after it was loaded.
    // It may use the world as an observer may. Default: print to standard error.
    void (*on_failure)(const char *name, const char *message, void *context);
    // Gets each line of the mod's `print`, without a newline. It must not call into the world.
    // Default: print to standard output.
    void (*on_print)(const char *name, const char *line, void *context);
    void *context;
    void (*release)(void *context); // once the mod is gone; not if loading it fails
} qn_mod_desc;

// Runs the source as the module of that name. If that fails, the message names the mod and the
// line, and an older version of the mod goes on. Nothing in `desc` need outlast the call, but the
// context. Refused while changes are queued.
QN_API qn_status qn_mod_load(qn_world *world, const qn_mod_desc *desc);

QN_END_DECLARATIONS

#endif

// What the binding keeps for a mod.
//
// A mod has a Lua state of its own, whose runtime points here. So no Lua value is shared with the
// host or another mod, and whatever runs in that state is the mod's doing.
#ifndef QUOIN_LUA_MOD_STATE_H
#define QUOIN_LUA_MOD_STATE_H

#include "lua/runtime/world.h"
#include "sdk/memory.h"

#include <quoin/mod.h>

// The entities that a mod spawns have the tag of this name and then its own.
#define QN_MOD_MARK_PREFIX "SpawnedBy_"

struct qn_lua_class;
struct qn_lua_method;

// What it has used of its limits on time in this turn; see budget.h.
typedef struct qn_mod_budget {
    uint64_t instructions;
    uint64_t since_clock; // instructions since the time was last looked at
    double next_look;     // at the processor's time, on the steady clock
    double first_reading; // of the processor's time; negative before that
} qn_mod_budget;

// What it takes of the world; see footprint.h.
typedef struct qn_mod_footprint {
    uint64_t allowance;     // the bytes that one call may ask for
    uint64_t counted_up_to; // of qn_memory_requested
    uint64_t unweighed;     // bytes asked for since its values were last weighed
    uint64_t for_objects;   // those of them that went to make queries and logs
    uint64_t others_weight; // of what it may write on others' entities, at that time,
    uint64_t others_share;  // and how much of that is put down to it

    bool is_counted;     // so `entity_bound` holds
    size_t entity_bound; // no fewer than it has, those that are queued included
    qn_map queued;       // the handles of its spawns that may still wait in a queue
} qn_mod_footprint;

typedef struct qn_mod {
    qn_world *world;
    char name[QN_MAX_MOD_NAME + 1];
    qn_mod_desc desc; // with every limit filled in; its texts last only while it loads
    lua_State *L;
    qn_lua_world *wrapper;

    qn_map rights; // a qn_mod_right by a component's id
    qn_component mark;
    char mark_name[sizeof QN_MOD_MARK_PREFIX + QN_MAX_MOD_NAME];

    // Pushes the qn_lua_method that takes a method's place in the mod's state.
    void (*push_method)(lua_State *L, const struct qn_lua_class *kind,
                        const struct qn_lua_method *method);

    struct qn_mod **innermost; // the world's: the mod whose turn it is, or null

    uint32_t holds;     // by its module, and by each turn and stretch; it is freed at zero
    uint32_t active;    // turns and stretches that are under way, one within another
    uint32_t stretches; // that are queued or under way
    qn_component event; // that the innermost turn is an observer of, or the null one
    qn_mod_budget budget;
    qn_mod_footprint footprint;

    bool is_loaded;
    bool has_failed; // for good: none of its code runs again
    bool is_reported;
    qn_error failure;
} qn_mod;

// For a thread of a mod's state.
QN_INLINE qn_mod *qn_mod_of(lua_State *L) {
    return *(qn_mod **)lua_getextraspace(L);
}

#endif

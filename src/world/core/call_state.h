// What the calls that change a world keep between them: the commands that wait, and the mode.
#ifndef QUOIN_WORLD_CORE_CALL_STATE_H
#define QUOIN_WORLD_CORE_CALL_STATE_H

#include "base/arena.h"

typedef enum qn_mode {
    QN_MODE_DIRECT, // the root, at rest
    QN_MODE_BEHIND, // the same while changes wait in the loops' queue; see loop_queue.h
    QN_MODE_QUEUED, // the root during a call, and between qn_defer_begin and qn_defer_end
    QN_MODE_LOCKED, // the root while systems other than exclusive ones run
    QN_MODE_LOOP,   // of a loop on the stepping thread, or of an exclusive system
    QN_MODE_SYSTEM, // of any other system
} qn_mode;

// Deferred calls run on the C stack, each within the queue that the one before set off.
enum {
    QN_MOST_NESTED_CALLS = 64
};

// What a command may do to values that exist. Writes that pass a queue need to know; see
// loop_queue.h.
typedef enum qn_effect {
    QN_EFFECT_STRUCTURE, // it changes the structure, but ends no value
    QN_EFFECT_NONE,      // it changes nothing
    QN_EFFECT_PUT,       // it puts its items on its entity, or else on their resources' entities
    QN_EFFECT_MODIFY,    // the same, and it is a qn_modify_command
    QN_EFFECT_LINK,      // it is a qn_link_command that makes a link or gives it data
    QN_EFFECT_REMOVE,    // it removes its one item's component, resource or links
    QN_EFFECT_CLEAR,     // it removes all of its entity's components
    QN_EFFECT_DESPAWN,   // it despawns its entity, or else is a qn_list_command of those
    QN_EFFECT_DESPAWN_ALL,
    QN_EFFECT_SPLICE,  // it is a qn_list_command that links those, and may drop any other source
    QN_EFFECT_UNKNOWN, // it may do anything
} qn_effect;

// The first member of a struct that holds the rest of a call's arguments.
typedef struct qn_command qn_command;
struct qn_command {
    qn_command *next;
    qn_status (*run)(struct qn_core *core, qn_command *command);
    qn_entity entity; // what it is aimed at, if anything: it is run only if that is alive
    qn_entity born;   // the handle of what it spawns
    struct qn_item *items;
    uint32_t item_count;
    uint32_t depth; // how many reactions led to it
    uint8_t effect; // a qn_effect
    bool was_queued;
    bool always_run; // even when it is dropped, so that it can clean up
    bool dropped;
};

typedef struct qn_queue {
    qn_command *first;
    qn_command *last;
    qn_arena arena;
    uint32_t depth; // what the commands that are added now get; see qn_command
} qn_queue;

// The one queue of all loops outside systems and observers; see loop_queue.h.
typedef struct qn_loop_queue {
    qn_queue queue;
    uint32_t round; // changes each time that it is emptied, and is never zero while it is not
    struct qn_write_index *writes;
} qn_loop_queue;

typedef struct qn_call_state {
    // These come first, for qn_root_.
    uint32_t depth;     // open calls and qn_defer_begins; the root queues unless this is zero
    uint32_t rest_mode; // the root's between calls: QN_MODE_DIRECT or QN_MODE_BEHIND
    qn_queue queue;     // the root's

    uint32_t deferrals; // how much of `depth` is qn_defer_begins that the user has yet to end
    uint32_t drains;    // queues that are being applied, one within another
    struct qn_stretch *stretch; // the innermost that is being applied, or null; see stretch.h
    qn_arena scratch;           // for the change that is being made
    qn_queue *ambient;          // the running exclusive system's, which loops within it share
    qn_loop_queue loops;
} qn_call_state;

#endif

// Sets: named groups of systems that share a place in the order, conditions and a rate.
//
// A set's members run together, where the set stands. Sets and systems share their names, so
// `before` and `after` may name either, and qn_system_remove, qn_system_enable and qn_system_bind
// take a set's name too. The members of a set that is removed stay, and run again once there is a
// set of that name.
#ifndef QUOIN_SYSTEM_SET_H
#define QUOIN_SYSTEM_SET_H

#include "system.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_SET_DEPTH 32 // sets within sets

// What is not explained here is as in qn_system_desc. The conditions are tested once, before the
// first member's turn.
typedef struct qn_system_set_desc {
    const char *name; // one of the same name is replaced, and keeps its members and its timer
    const char *schedule;
    const char *set; // the set that it lies in
    const char *before;
    const char *after;

    const char *when;
    bool late;
    const char *during;
    const char *on_enter;
    const char *on_exit;

    // Give at most one. With `fixed`, the members run once for each time that so many seconds have
    // passed, with that for their `dt`, and with a sync point before and after each pass.
    double every;
    double fixed;
    // The most passes that a fixed set makes in one step. It drops those that are due beyond that.
    // Default: a quarter of a second's worth, and at least 8.
    uint32_t max_passes;

    void *context;                  // only for `release`
    void (*release)(void *context); // once the set is gone; not if adding it fails
} qn_system_set_desc;

// Refused for an unknown set or state, for a cycle of sets or of `before` and `after`, and for the
// name of a system. Not for systems other than exclusive ones.
QN_API qn_status qn_system_set_add(qn_world *world, const qn_system_set_desc *desc);

// Runs a set's members once, and applies what they queue. The set's own conditions count, but not
// its timer, which stays as it is, nor the sets around it. No state is entered or left. For a fixed
// set, a `dt` of zero stands for its own. An exclusive system may call it on the world itself, for
// a set that it is not in.
QN_API qn_status qn_system_set_run(qn_world *world, const char *name, double dt);

// How far a fixed set, or a set or system with `every`, has come towards its next run: at least 0
// and less than 1. Any system may call it without declaring anything. Zero on failure.
QN_API double qn_system_set_fraction(const qn_world *world, const char *name);

// The sets of all schedules in the order added; false past the last.
QN_API bool qn_system_set_at(const qn_world *world, size_t index, qn_system_info *info);

QN_END_DECLARATIONS

#endif

// The scheduler's list of systems and sets, and the table that finds them by name.
//
// A system that is removed stays in both until no step runs, and so does one that a module's
// definition has set aside. Neither is *present*.
#ifndef QUOIN_SCHEDULE_ROSTER_H
#define QUOIN_SCHEDULE_ROSTER_H

#include "schedule/scheduler.h"

// The present one of that name, or null. The scheduler and the name may be null.
qn_system *qn_systems_find(const qn_scheduler *scheduler, const char *name);

// The same, if it is a set.
qn_system *qn_systems_find_set(const qn_scheduler *scheduler, const char *name);

// Leaves a message with the nearest name of a set, or else of a set or a system.
void qn_systems_unknown(const qn_scheduler *scheduler, qn_error *error, const char *name,
                        bool sets_only);

// Makes the room that qn_systems_insert needs.
bool qn_systems_reserve(qn_scheduler *scheduler, const qn_system *system);

// Due when a system has been listed, or a set has come or gone: brings `set`, `depth` and
// `stranded` up to date.
void qn_systems_link(qn_scheduler *scheduler, qn_system *changed);

// Puts a system before `next`, or last if that is null.
void qn_systems_insert(qn_scheduler *scheduler, qn_system *system, const qn_system *next);

// Undoes that.
void qn_systems_take_out(qn_scheduler *scheduler, const qn_system *system);

// Removes a system, or sets it aside while a module is being defined.
void qn_systems_remove(qn_scheduler *scheduler, qn_system *system);

void qn_systems_sweep(qn_scheduler *scheduler, const qn_sweep *sweep);

// The first present one that the module, or one within it, owns; or null.
const qn_system *qn_systems_first_of(const qn_scheduler *scheduler, const qn_module *module);

// Frees the systems that were removed, unless a step is running.
void qn_scheduler_tidy(qn_scheduler *scheduler);

#endif

// A command that raises the set events of values which were written before its turn.
//
// By that turn a value may have been written again. An observer that wants the old value is given
// copies of it from before and after this write, so that what it hears adds up to what happened.
#ifndef QUOIN_WORLD_OBSERVER_EARLY_SETS_H
#define QUOIN_WORLD_OBSERVER_EARLY_SETS_H

#include "world/observer/observer.h"

typedef struct qn_early_sets {
    qn_command command;
    struct qn_early_set *first;
    struct qn_early_set *last;
    bool for_all; // or only for those who want the old value, since another command tells the rest
} qn_early_sets;

// Readies a zeroed one. Once it has a set, it must be queued or dropped.
void qn_early_sets_init(qn_early_sets *sets, bool for_all);

// Due just before the write. If `written` is not known yet it is null, and qn_early_sets_seal is
// due afterwards. False if memory runs out, which it does not report.
bool qn_early_sets_add(qn_core *core, qn_arena *arena, qn_early_sets *sets, qn_set_place place,
                       const void *old, const void *written);

// Takes what the world now holds as written. A value that it cannot copy gets its old one back, and
// no event. It then returns false.
bool qn_early_sets_seal(qn_core *core, qn_early_sets *sets);

// A new one with one set, for those who want the old value. Null if memory runs out.
qn_early_sets *qn_early_set_make(qn_core *core, qn_arena *arena, qn_set_place place,
                                 const void *old, const void *written);

#endif

// Putting a schedule's systems in order, and into segments and waves.
#ifndef QUOIN_SCHEDULE_ORDER_ORDER_H
#define QUOIN_SCHEDULE_ORDER_ORDER_H

#include "schedule/scheduler.h"

// Brings the schedule's turns up to date. They can be used unless it leaves `ordered` false; any
// other failure is that of one system, and has been reported.
qn_status qn_schedule_order(const qn_world *world, qn_schedule *schedule);

// Binds the systems' queries again and works out their waves anew. The order and the segments stay,
// so this may be done between two segments of a run.
qn_status qn_schedule_place(const qn_world *world, qn_schedule *schedule);

// Why two systems cannot run side by side.
typedef struct qn_reason {
    const char *text; // null if they can
    const char *component;
} qn_reason;

qn_reason qn_systems_conflict(qn_core *core, const qn_system *a, const qn_system *b);

#endif

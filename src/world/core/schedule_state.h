// What a world keeps for its scheduler, which lies in a later layer.
#ifndef QUOIN_WORLD_CORE_SCHEDULE_STATE_H
#define QUOIN_WORLD_CORE_SCHEDULE_STATE_H

#include <quoin/world.h>

typedef struct qn_schedule_state {
    struct qn_scheduler *scheduler; // null until it is needed
    void (*free_scheduler)(struct qn_core *core);
    qn_jobs jobs;
    uint32_t threads;
    uint32_t steps;        // schedules that are running
    uint32_t segment_tick; // the first of those that the running systems were given
    bool in_segment;       // systems have been given their ticks, so no reader may take a newer one
    bool checks;           // whether what systems touch is checked against what they declare
    bool wants_clock;      // a step starts the clock if the world has none
} qn_schedule_state;

#endif

// A world's states, and how systems name their values; see states.h.
#ifndef QUOIN_SCHEDULE_STATE_STATE_LIST_H
#define QUOIN_SCHEDULE_STATE_STATE_LIST_H

#include "world/core/core.h"

typedef enum qn_state_use {
    QN_DURING,
    QN_ON_ENTER,
    QN_ON_EXIT,
} qn_state_use;

// A value of a state that a system names in one of those options.
typedef struct qn_state_value {
    qn_state_use use;
    uint32_t state; // its number among the scheduler's
    uint64_t value;
} qn_state_value;

typedef struct qn_game_state {
    const qn_info *info;
    const qn_info *tie; // the component that ends an entity with one of its values
    uint64_t entered;   // while a schedule runs; between steps, only the clock knows
    bool leaving;       // likewise; see QuoinEntered
} qn_game_state;

// A vector, in the order added.
typedef struct qn_state_list {
    qn_game_state *items;
    uint32_t count;
    uint32_t capacity;
    uint32_t changes;          // that this step has made, while it is making them; else zero
    qn_state_value transition; // whose systems are running; else its value is zero
} qn_state_list;

#endif

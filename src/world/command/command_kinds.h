// The commands whose arguments the loops' queue reads; see qn_effect.
#ifndef QUOIN_WORLD_COMMAND_COMMAND_KINDS_H
#define QUOIN_WORLD_COMMAND_COMMAND_KINDS_H

#include "world/transaction/item.h"

// A command that has one value.
typedef struct qn_item_command {
    qn_command command;
    qn_item item;
} qn_item_command;

typedef struct qn_list_command {
    qn_command command;
    const qn_entity *entities;
    size_t count;
} qn_list_command;

typedef struct qn_modify_command {
    qn_command command;
    qn_info **removed;
    uint32_t removed_count;
} qn_modify_command;

typedef struct qn_link_command {
    qn_item_command with_item;
    qn_entity target;
} qn_link_command;

#endif

// Shared by the calls that list components.
#ifndef QUOIN_WORLD_GET_H
#define QUOIN_WORLD_GET_H

#include "world/core.h"

// Puts a component into a list that is in order of id, if the list has room, and counts it anyway.
void qn_list_component(qn_component *list, size_t capacity, size_t *count, const qn_info *info);

#endif

// The server's systems in C: all that touches every enemy in every step.
#ifndef ARENA_HORDE_H
#define ARENA_HORDE_H

#include "game.h"

bool horde_add_systems(qn_world *world);

#endif

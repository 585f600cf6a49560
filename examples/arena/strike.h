// Where bullets hit: among the enemies as each bullet's owner saw them.
#ifndef ARENA_STRIKE_H
#define ARENA_STRIKE_H

#include "server.h"

bool strike_add_systems(server *s);

#endif

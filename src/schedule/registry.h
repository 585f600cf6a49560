// What a binding needs of a world's systems, beyond the public calls.
#ifndef QUOIN_SCHEDULE_REGISTRY_H
#define QUOIN_SCHEDULE_REGISTRY_H

#include <quoin/system.h>

// The system or set of that name, for its callbacks and context; most of its texts are not there.
// It lasts as the system does. Null if there is none, which is no failure.
QN_API const qn_system_desc *qn_system_find(const qn_world *world, const char *name);

#endif

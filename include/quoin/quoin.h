// Quoin, an entity component system. This header brings in the whole core.
//
// These rules hold for every function unless its comment says otherwise:
//
// - Failure. A call returns a qn_status, or a null pointer or handle. A call that fails changes
//   nothing, leaves a message for qn_last_error and reports it to the world's error handler.
// - Ownership. The world copies what it is given, and the caller keeps the original.
// - Pointers into the world last until the next call that changes it, other than a write through
//   a pointer. One for writing that comes from an iterator, or from its world, also ends with that
//   loop or system.
// - Threads. A world belongs to one thread at a time. A system may run on any thread, and uses the
//   world that its iterator hands it.
// - Queues. On the world handed to a system, an observer or a loop, a change is queued instead of
//   made. The call then reports only whether it could be queued.
#ifndef QUOIN_QUOIN_H
#define QUOIN_QUOIN_H

#include "base.h"
#include "builder.h"
#include "checkpoint.h"
#include "clock.h"
#include "component.h"
#include "declare.h"
#include "encode.h"
#include "entity.h"
#include "game_state.h"
#include "grid.h"
#include "history.h"
#include "index.h"
#include "iter.h"
#include "log.h"
#include "module.h"
#include "monitor.h"
#include "observer.h"
#include "query.h"
#include "random.h"
#include "relation.h"
#include "resource.h"
#include "space.h"
#include "summary.h"
#include "system.h"
#include "system_set.h"
#include "toggle.h"
#include "type.h"
#include "update.h"
#include "value.h"
#include "world.h"

#endif

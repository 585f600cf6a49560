// A query as a condition: whether anything matches it, without caring what.
//
// In a condition a resource counts as a component of every entity. A term holds if it does for the
// entity's own value or for the resource, so `Round.number == 2 !Paused Player` means what it says
// whichever of those are resources. That is settled at each test, since resources come and go.
#ifndef QUOIN_QUERY_RUN_CONDITION_H
#define QUOIN_QUERY_RUN_CONDITION_H

#include "query/run/run.h"

// For a run that has just begun. It ends the run, which consumes its changes.
bool qn_condition_holds(qn_iter *it);

#endif

// What a selection needs of a monitor, beyond the public calls.
#ifndef QUOIN_QUERY_API_MONITOR_H
#define QUOIN_QUERY_API_MONITOR_H

#include <quoin/monitor.h>

// How many of these entities passed at the last poll, up to the first that did not.
QN_API size_t qn_monitor_leading(const qn_monitor *monitor, const qn_entity *entities,
                                 size_t count);

#endif

// Telling a program about a system or a set.
#ifndef QUOIN_SCHEDULE_LISTING_H
#define QUOIN_SCHEDULE_LISTING_H

#include "schedule/scheduler.h"

qn_system_info qn_system_describe(const qn_system *system);

#endif

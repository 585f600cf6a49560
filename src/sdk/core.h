// The calls that the core exports for the modules alone, and that no other header here has.
#ifndef QUOIN_SDK_CORE_H
#define QUOIN_SDK_CORE_H

#include "query/api/monitor.h"
#include "schedule/module/guests.h"
#include "schedule/registry.h"
#include "world/access/print.h"
#include "world/binding.h"
#include "world/command/stretch.h"
#include "world/module_calls.h"

#endif

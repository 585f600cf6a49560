// Keeping a history's edits in step with what is not recorded, for the modules.
#ifndef QUOIN_SDK_HISTORY_H
#define QUOIN_SDK_HISTORY_H

#include "history/follower.h"

#endif

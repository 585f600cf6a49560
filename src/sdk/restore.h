// Reading and filling a world's storage as it lies, for snapshots.
#ifndef QUOIN_SDK_RESTORE_H
#define QUOIN_SDK_RESTORE_H

#include "world/edit/restore.h"

#endif

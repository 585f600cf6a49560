// Reading and filling a world's storage as it lies, for snapshots.
#ifndef QUOIN_SDK_RESTORE_H
#define QUOIN_SDK_RESTORE_H

#include "world/access/storage_view.h"
#include "world/edit/image.h"

#endif

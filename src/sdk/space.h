// Reading a space's points, and which of them have changed.
#ifndef QUOIN_SDK_SPACE_H
#define QUOIN_SDK_SPACE_H

#include "index/space/watch.h"

#endif

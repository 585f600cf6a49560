// Which entities are copies of another world's, for the modules.
#ifndef QUOIN_SDK_ORIGIN_H
#define QUOIN_SDK_ORIGIN_H

#include "world/component/origin.h"
#include "world/edit/edit.h"

#endif

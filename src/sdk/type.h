// Comparing built types and looking into their values, for the modules.
#ifndef QUOIN_SDK_TYPE_H
#define QUOIN_SDK_TYPE_H

#include "type/shape.h"

#endif

// The byte reader, and numbers in and out of bytes, for the modules.
#ifndef QUOIN_SDK_BYTES_H
#define QUOIN_SDK_BYTES_H

#include "base/bytes.h"

#endif

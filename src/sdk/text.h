// Characters, names and numbers as text, for the modules.
#ifndef QUOIN_SDK_TEXT_H
#define QUOIN_SDK_TEXT_H

#include "base/number.h"
#include "base/text.h"
#include "base/writer.h"

#endif

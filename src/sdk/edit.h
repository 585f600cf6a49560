// All-or-nothing edits of many entities, for the modules.
#ifndef QUOIN_SDK_EDIT_H
#define QUOIN_SDK_EDIT_H

#include "world/change/template.h"
#include "world/edit/edit.h"

#endif

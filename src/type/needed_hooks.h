// Refusing a C++ type that would be made, moved or ended as bytes, though it cannot be.
#ifndef QUOIN_TYPE_NEEDED_HOOKS_H
#define QUOIN_TYPE_NEEDED_HOOKS_H

#include <quoin/type.h>

// Whether every part of a built type has the hooks that it needs. If not, it leaves a message.
bool qn_type_check_hooks(const qn_type *type, qn_error *error);

#endif

// Refusing a C++ type that would be made, moved or ended as bytes, though it cannot be.
#ifndef QUOIN_TYPE_NEEDED_HOOKS_H
#define QUOIN_TYPE_NEEDED_HOOKS_H

#include <quoin/type.h>

// Whether a built type and all those within it have the hooks that they need. If not, it leaves a
// message.
bool qn_type_check_hooks(const qn_type *type, qn_error *error);

#endif

// Checking the description of a foreign type, and giving it its traits.
#ifndef QUOIN_TYPE_FOREIGN_H
#define QUOIN_TYPE_FOREIGN_H

#include <quoin/type.h>

// What is wrong with the description itself, or null.
const char *qn_foreign_fault(const qn_type *description);

// What keeps a built type from being a field or an element of a foreign one, or null.
const char *qn_foreign_part_fault(const qn_type *part);

// For a type whose parts have been built.
void qn_foreign_add_traits(qn_type *type);

#endif

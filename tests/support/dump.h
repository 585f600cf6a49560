// A whole world as text, read through the public API, for comparing one state with another.
#ifndef QUOIN_TESTS_DUMP_H
#define QUOIN_TESTS_DUMP_H

#include "check.h"

#include <quoin/quoin.h>

// Every entity by slot, with its handle, its values and its links in order at both ends; then the
// resources; and last the order of iteration. The caller frees it. It needs the world's allocator.
char *dump_world(qn_world *world);

// One value: `{x: 1, tags: ["a", "b"]}`. The caller frees it.
char *dump_value(const qn_type *type, const void *value);

#define assert_dump(world, expected) check_dump(world, expected, __FILE__, __LINE__)
void check_dump(qn_world *world, const char *expected, const char *file, int line);

#define assert_value(type, value, expected) check_value(type, value, expected, __FILE__, __LINE__)
void check_value(const qn_type *type, const void *value, const char *expected, const char *file,
                 int line);

#endif

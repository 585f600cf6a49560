// Events and lists of sources as text, in which an entity goes by its name.
#ifndef QUOIN_TESTS_WITNESS_H
#define QUOIN_TESTS_WITNESS_H

#include "support/fixture.h"

// Zeroed, it has heard nothing. It must outlast the world that it watches.
typedef struct witness {
    char text[1024];
} witness;

// Notes every event of a component or relation, as "add Health ann" or "link ChildOf ann bob".
void witness_watch(witness *heard, qn_world *world, qn_component component);
void witness_note(witness *heard, const char *format, ...) QN_PRINTF(2, 3);

// Compares the notes, which are parted by "; ", and forgets them.
#define assert_heard(heard, expected) \
    (assert_string_equal((heard)->text, expected), (void)((heard)->text[0] = '\0'))

qn_entity spawn_named(qn_world *world, const char *name);

// "?" for a nameless entity.
const char *name_of(const qn_world *world, qn_entity entity);

// Compares the names that a walk reaches, which are parted by spaces.
#define assert_walk(walk, expected) check_walk(walk, expected, __FILE__, __LINE__)
void check_walk(qn_walk walk, const char *expected, const char *file, int line);

#endif

// The types of bag.hpp as a C program declares them.
#ifndef QUOIN_TESTS_FIELDS_IN_C_H
#define QUOIN_TESTS_FIELDS_IN_C_H

#include <quoin/quoin.h>

QN_BEGIN_DECLARATIONS

// Registers Bag, and spawns the one that sample_bag() makes.
qn_entity spawn_bag_in_c(qn_world *world);

const char *second_label_in_c(const qn_world *world, qn_entity entity);

QN_END_DECLARATIONS

#endif

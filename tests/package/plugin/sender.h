// A world that a shared library sets up and runs.
#ifndef QUOIN_TESTS_SENDER_H
#define QUOIN_TESTS_SENDER_H

#include <quoin/quoin.h>

QN_COMPONENT(Health, (int32_t, points));
QN_COMPONENT(Armor, (int32_t, rating));
QN_COMPONENT(Guards, (int32_t, zeal));

// Registers those in that order, and gives an entity that has them all and guards itself.
qn_entity sender_populate(qn_world *world);

// Reads Health through the library's own declaration.
int32_t sender_points(const qn_world *world, qn_entity entity);

#endif

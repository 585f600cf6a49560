// A small world with a little of everything that a snapshot holds. The golden files are of it, so
// it must not change.
#ifndef QUOIN_TESTS_VILLAGE_H
#define QUOIN_TESTS_VILLAGE_H

#include "worlds.h"

QN_ENUM(Temper, calm, angry);
QN_COMPONENT(Stop, (qn_entity, at), (float, wait));
QN_COMPONENT(Villager, (bool, awake), (int8_t, luck), (uint16_t, age), (int64_t, debt),
             (double, height), (Temper, temper), (qn_string, motto), (int32_t, cache));
QN_COMPONENT(Route, (Stop, home), (qn_entity, wells, 2), (Stop, stops, QN_LIST));
QN_COMPONENT(Fever, (float, degrees));
QN_COMPONENT(Trusts, (qn_string, why));
QN_COMPONENT(Sprite, (uint32_t, texture));
QN_TAG(Elder);

void village_register(qn_world *world);

// Registers its types too. `ann` has the children `bob` and `cat`, and two slots are free.
void village_build(qn_world *world);

#endif

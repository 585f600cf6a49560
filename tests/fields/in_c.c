#include "in_c.h"

QN_ENUM(Mood, calm, angry, sleepy);
QN_COMPONENT(Point, (float, x), (float, y));
QN_COMPONENT(Item, (qn_string, label), (int32_t, count), (qn_entity, maker));
QN_COMPONENT(Bag, (qn_string, owner), (int32_t, coins, QN_LIST), (Item, items, QN_LIST),
             (qn_string, tags, 2), (Mood, mood), (Point, home), (Item, held), (qn_entity, foe));

qn_entity spawn_bag_in_c(qn_world *world) {
    QN_REGISTER(world, Bag);
    int32_t coins[] = {1, 2, 3};
    Item items[] = {{"rope", 2, 0}, {"a lantern that is too long to lie in its string", 1, 0}};
    return qn_spawn(world, QN(Bag, {.owner = "ann",
                                    .coins = {.items = coins, .count = 3},
                                    .items = {.items = items, .count = 2},
                                    .tags = {"", "red"},
                                    .mood = Mood_sleepy,
                                    .home = {2, 3},
                                    .held = {"sword", 1, 0}}));
}

const char *second_label_in_c(const qn_world *world, qn_entity entity) {
    return qn_get(world, entity, Bag)->items.items[1].label;
}

#include "net/server/audience/places.h"

#define READ_AHEAD 16 // changes

// Null if the slot has none.
static const qn_point *point_in(const qn_space *space, uint32_t slot) {
    bool is_placed =
        slot / 64 < space->placed.capacity && qn_has_bit(space->placed.items[slot / 64], slot % 64);
    return is_placed ? &space->points.items[slot] : NULL;
}

static void anchor_place(net_place *place, const qn_point *point) {
    *place = (net_place){0};
    if (point != NULL) {
        place->entity = point->entity;
        memcpy(place->at, point->at, sizeof place->at);
        memcpy(place->anchor, point->at, sizeof place->anchor);
    }
}

QN_INLINE bool read_place(const qn_world *world, net_sight *sight, const qn_space *space,
                          uint32_t slot) {
    const qn_point *point = point_in(space, slot);
    net_place *place = &sight->places.items[slot];
    if (point == NULL && place->entity == 0) {
        return true;
    }
    if (point != NULL && point->entity == place->entity &&
        net_square(sight, point->at, place->anchor) <= sight->skin * sight->skin) {
        double square = net_square(sight, point->at, place->at);
        sight->longest_square = QN_MAX(sight->longest_square, square);
        memcpy(place->at, point->at, sizeof place->at);
        return true;
    }
    net_jump jump = {.slot = slot, .was_placed = place->entity != 0, .is_placed = point != NULL};
    memcpy(jump.from, place->anchor, sizeof jump.from);
    anchor_place(place, point);
    memcpy(jump.to, place->anchor, sizeof jump.to);
    return qn_vector_push(world, &sight->jumps, jump);
}

static bool read_listed(const qn_world *world, net_sight *sight, const qn_space *space) {
    for (uint64_t edition = sight->edition + 1; edition <= space->edition; edition++) {
        if (edition + READ_AHEAD <= space->edition) {
            uint32_t ahead = qn_space_changed_slot(space, edition + READ_AHEAD);
            QN_PREFETCH(&sight->places.items[ahead]);
            QN_PREFETCH(&sight->places.items[ahead].anchor[QN_MAX_AXES - 1]);
            QN_PREFETCH(&space->points.items[ahead]);
        }
        if (!read_place(world, sight, space, qn_space_changed_slot(space, edition))) {
            return false;
        }
    }
    return true;
}

bool qn_net_read_places(const qn_world *world, net_sight *sight, const qn_space *space,
                        bool afresh) {
    sight->jumps.count = 0;
    sight->longest_square = 0;
    if (!qn_vector_reserve(world, &sight->places, space->points.capacity)) {
        return false;
    }
    if (!afresh && qn_space_lists_changes_since(space, sight->edition)) {
        return read_listed(world, sight, space);
    }
    for (uint32_t slot = 0; slot < sight->places.capacity; slot++) {
        if (afresh) {
            anchor_place(&sight->places.items[slot], point_in(space, slot));
        } else if (!read_place(world, sight, space, slot)) {
            return false;
        }
    }
    return true;
}

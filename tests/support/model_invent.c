// Random operations. They keep to what the headers promise, so that each has one right result.
#include "model.h"

#include "check.h"

enum {
    MAX_SPAWN = 4,
    MAX_LISTED = 8,
};

typedef struct inventor {
    const model *world;
    random_source *random;
} inventor;

static int below(const inventor *from, int limit) {
    return random_below(from->random, limit);
}

static bool one_in(const inventor *from, int times) {
    return random_one_in(from->random, times);
}

static int pick(const inventor *from, const actor_list *list) {
    return list->count == 0 ? 0 : list->items[below(from, list->count)];
}

// Mostly a living one; else any there ever was, or null.
static int some_actor(const inventor *from) {
    return one_in(from, 12) ? below(from, from->world->last_actor + 1)
                            : pick(from, &from->world->living);
}

// Often one of the oldest, so that their lists grow long.
static int some_target(const inventor *from) {
    const actor_list *living = &from->world->living;
    return living->count > 3 && one_in(from, 2) ? living->items[below(from, 3)] : some_actor(from);
}

static const model_links *links_of(const inventor *from, int actor, relation_kind relation) {
    return &from->world->entities[actor].links[relation];
}

// Numbers the entities that the operation makes, if there is room for them.
static bool make_room(const inventor *from, operation *op, int count) {
    if (from->world->living.count + count > MAX_LIVING ||
        from->world->last_actor + count >= MAX_ACTORS) {
        return false;
    }
    for (int i = 1; i <= count; i++) {
        actors_append(&op->actors, from->world->last_actor + i);
    }
    return true;
}

static bool invent_spawn(const inventor *from, operation *op) {
    for (component_kind component = 0; component < COMPONENT_KINDS; component++) {
        int rarity = component == IS_RESOURCE ? 40 : component == DISABLED ? 12 : 3;
        op->components |= one_in(from, rarity) ? 1U << component : 0;
    }
    return make_room(from, op, one_in(from, 2) ? 1 : 1 + below(from, MAX_SPAWN));
}

// Several are listed only if none owns another, so that one call each comes to the same.
static bool invent_despawn(const inventor *from, operation *op) {
    actors_append(&op->actors, op->actor);
    actor_list first_owns = model_owned(from->world, op->actor);
    int second = pick(from, &from->world->living);
    actor_list second_owns = model_owned(from->world, second);
    if (from->world->entities[op->actor].alive && actors_find(&first_owns, second) < 0 &&
        actors_find(&second_owns, op->actor) < 0 && one_in(from, 2)) {
        actors_append(&op->actors, second);
    }
    return true;
}

static bool invent_resource(const inventor *from, operation *op) {
    op->component = (component_kind)below(from, SCRATCH + 1);
    op->actor = from->world->resources[op->component];
    if (op->kind != OP_SET_RESOURCE || op->actor != 0) {
        return true;
    }
    op->actor = from->world->last_actor + 1;
    return make_room(from, op, 1);
}

static void invent_hints(const inventor *from, operation *op) {
    const actor_list *sources = &links_of(from, op->target, op->relation)->sources;
    actor_list dropped = model_dropped(from->world, op);
    bool complete = one_in(from, 2);
    for (int i = 0; i < op->actors.count; i++) {
        int actor = op->actors.items[i];
        if (actors_find(sources, actor) < 0 && actors_find(&op->added, actor) < 0 &&
            (complete || one_in(from, 2))) {
            actors_append(&op->added, actor);
        }
    }
    for (int i = dropped.count - 1; i >= 0; i--) {
        if (complete || one_in(from, 2)) {
            actors_append(&op->removed, dropped.items[i]);
        }
    }
    actor_list *hints = one_in(from, 2) ? &op->added : &op->removed;
    int stranger = pick(from, one_in(from, 2) ? sources : &from->world->living);
    if (one_in(from, 5) && stranger != 0 && actors_find(hints, stranger) < 0) {
        actors_append(hints, stranger);
    }
}

static bool invent_splice(const inventor *from, operation *op) {
    const actor_list *sources = &links_of(from, op->target, op->relation)->sources;
    actor_list above = model_above(from->world, op->target, op->relation);
    bool careless = one_in(from, 6);
    for (int i = below(from, MAX_LISTED + 1); i > 0; i--) {
        int actor = one_in(from, 2) && sources->count > 0 ? pick(from, sources) : some_actor(from);
        bool circular = actor == op->target || actors_find(&above, actor) >= 0;
        bool sound = from->world->entities[actor].alive && actors_find(&op->actors, actor) < 0 &&
                     !(circular && rules_of[op->relation].acyclic);
        if (sound || careless) {
            actors_append(&op->actors, actor);
        }
    }
    op->first = below(from, sources->count + 1);
    op->length = below(from, sources->count - op->first + 1);
    op->despawn_dropped = one_in(from, 8);
    if (one_in(from, 2)) {
        invent_hints(from, op);
    } else if (one_in(from, 10)) {
        op->length = sources->count - op->first + 1;
    }
    return true;
}

// Where two copies join one outsider's list, their order there is not promised.
static bool clone_is_certain(const inventor *from, const actor_list *originals) {
    for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
        actor_list outsiders = {0};
        for (int i = 0; i < originals->count; i++) {
            const actor_list *targets = &links_of(from, originals->items[i], relation)->targets;
            for (int j = 0; j < targets->count; j++) {
                if (actors_find(&outsiders, targets->items[j]) >= 0) {
                    return false;
                }
                if (actors_find(originals, targets->items[j]) < 0) {
                    actors_append(&outsiders, targets->items[j]);
                }
            }
        }
    }
    return true;
}

static bool invent_clone(const inventor *from, operation *op) {
    op->actor = op->target;
    actor_list originals = model_owned(from->world, op->actor);
    return clone_is_certain(from, &originals) && make_room(from, op, originals.count);
}

static void aim_at_a_link(const inventor *from, operation *op) {
    const actor_list *sources = &links_of(from, op->target, op->relation)->sources;
    op->actor = sources->count > 0 ? pick(from, sources) : op->actor;
}

// Completes what the kind needs. False if the model has no place for such an operation now.
static bool complete(const inventor *from, operation *op) {
    switch (op->kind) {
    case OP_SPAWN:
        return invent_spawn(from, op);
    case OP_DESPAWN:
        return invent_despawn(from, op);
    case OP_WRITE:
        op->component = one_in(from, 2) ? POINT : NAME;
        return true;
    case OP_SET_RESOURCE:
    case OP_REMOVE_RESOURCE:
        return invent_resource(from, op);
    case OP_WRITE_RESOURCE:
        op->component = POINT;
        return true;
    case OP_LINK:
        if (one_in(from, 6)) {
            aim_at_a_link(from, op);
        }
        return true;
    case OP_UNLINK:
        aim_at_a_link(from, op);
        op->target = one_in(from, 8) ? 0 : op->target;
        return true;
    case OP_UNLINK_ALL:
        aim_at_a_link(from, op);
        return true;
    case OP_DISABLE:
    case OP_ENABLE:
        op->actor = op->target;
        return true;
    case OP_TOGGLE:
        op->component = (component_kind)below(from, VEHICLE + 1);
        op->has_value = (from->world->entities[op->actor].dormant >> op->component & 1U) != 0;
        op->has_value ^= one_in(from, 8);
        return model_has(from->world, op->actor, op->component) || one_in(from, 4);
    case OP_WRITE_LINK:
        op->relation = NEEDS;
        op->has_value = true;
        aim_at_a_link(from, op);
        return op->target != 0;
    case OP_REPLACE:
    case OP_SPLICE:
        return invent_splice(from, op);
    case OP_CLONE:
        return invent_clone(from, op);
    case OP_CLEAR_WORLD:
        return one_in(from, 4);
    default:
        return true;
    }
}

static operation_kind some_kind(const inventor *from) {
    static const int weights[OPERATION_KINDS] = {
        [OP_SPAWN] = 18,         [OP_DESPAWN] = 5,      [OP_CLEAR] = 2,
        [OP_SET] = 12,           [OP_ADD] = 6,          [OP_REMOVE] = 10,
        [OP_WRITE] = 5,          [OP_SET_RESOURCE] = 4, [OP_REMOVE_RESOURCE] = 2,
        [OP_WRITE_RESOURCE] = 1, [OP_LINK] = 24,        [OP_UNLINK] = 5,
        [OP_WRITE_LINK] = 2,     [OP_REPLACE] = 8,      [OP_SPLICE] = 10,
        [OP_SORT] = 4,           [OP_CLONE] = 5,        [OP_DISABLE] = 3,
        [OP_UNLINK_ALL] = 2,     [OP_ENABLE] = 3,       [OP_CLEAR_WORLD] = 1,
        [OP_TOGGLE] = 12,
    };
    int total = 0;
    for (operation_kind kind = 0; kind < OPERATION_KINDS; kind++) {
        total += weights[kind];
    }
    int choice = below(from, total);
    operation_kind kind = 0;
    for (; choice >= weights[kind]; kind++) {
        choice -= weights[kind];
    }
    return kind;
}

operation model_invent(const model *world, random_source *random) {
    const inventor from = {world, random};
    for (;;) {
        operation op = {.kind = world->last_actor == 0 ? OP_SPAWN : some_kind(&from)};
        op.actor = some_actor(&from);
        op.target = some_target(&from);
        op.component = (component_kind)below(&from, COMPONENT_KINDS);
        op.relation = one_in(&from, 4) ? CHILD_OF : (relation_kind)below(&from, RELATION_KINDS);
        op.has_value = !one_in(&from, 4);
        if (op.has_value) {
            op.value.number = below(&from, SAMPLE_NUMBERS);
            op.value.reference = some_actor(&from);
        }
        if (complete(&from, &op)) {
            return op;
        }
    }
}

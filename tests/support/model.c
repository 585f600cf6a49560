#include "model.h"

#include "check.h"

#include <stdlib.h>
#include <string.h>

model *model_create(void) {
    model *world = calloc(1, sizeof *world);
    assert_non_null(world);
    return world;
}

bool model_has(const model *world, int actor, component_kind component) {
    return (world->entities[actor].components >> component & 1U) != 0;
}

static void append_missing(actor_list *list, const actor_list *more) {
    for (int i = 0; i < more->count; i++) {
        if (actors_find(list, more->items[i]) < 0) {
            actors_append(list, more->items[i]);
        }
    }
}

actor_list model_owned(const model *world, int actor) {
    actor_list owned = {1, {actor}};
    for (int i = 0; i < owned.count; i++) {
        for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
            if (rules_of[relation].owned) {
                append_missing(&owned, &world->entities[owned.items[i]].links[relation].sources);
            }
        }
    }
    return owned;
}

actor_list model_above(const model *world, int actor, relation_kind relation) {
    actor_list above = world->entities[actor].links[relation].targets;
    for (int i = 0; i < above.count; i++) {
        append_missing(&above, &world->entities[above.items[i]].links[relation].targets);
    }
    return above;
}

static void gather_below(const model *world, int start, int actor, relation_kind relation,
                         actor_list *below) {
    const actor_list *sources = &world->entities[actor].links[relation].sources;
    for (int i = 0; i < sources->count; i++) {
        if (sources->items[i] != start) {
            actors_append(below, sources->items[i]);
            gather_below(world, start, sources->items[i], relation, below);
        }
    }
}

actor_list model_below(const model *world, int actor, relation_kind relation) {
    actor_list below = {0};
    gather_below(world, actor, actor, relation, &below);
    return below;
}

static const actor_list *sources_of(const model *world, const operation *op) {
    return &world->entities[op->target].links[op->relation].sources;
}

static int range_first(const operation *op) {
    return op->kind == OP_SPLICE ? op->first : 0;
}

static int range_end(const model *world, const operation *op) {
    return op->kind == OP_SPLICE ? op->first + op->length : sources_of(world, op)->count;
}

actor_list model_dropped(const model *world, const operation *op) {
    actor_list dropped = {0};
    for (int i = range_first(op); i < range_end(world, op); i++) {
        if (actors_find(&op->actors, sources_of(world, op)->items[i]) < 0) {
            actors_append(&dropped, sources_of(world, op)->items[i]);
        }
    }
    return dropped;
}

// What is refused.

static status_set fault_if(bool condition, qn_status status) {
    return condition ? STATUS_BIT(status) : 0;
}

static status_set dead_fault(const model *world, int actor) {
    return fault_if(!world->entities[actor].alive, QN_ERROR_DEAD);
}

static status_set dead_faults(const model *world, const actor_list *actors) {
    status_set faults = 0;
    for (int i = 0; i < actors->count; i++) {
        faults |= dead_fault(world, actors->items[i]);
    }
    return faults;
}

static status_set link_faults(const model *world, int source, const operation *op) {
    actor_list above = model_above(world, op->target, op->relation);
    bool cycle = source == op->target || actors_find(&above, source) >= 0;
    return dead_fault(world, source) | dead_fault(world, op->target) |
           fault_if(cycle && rules_of[op->relation].acyclic, QN_ERROR_CYCLE);
}

static bool hints_are_true(const model *world, const operation *op) {
    actor_list dropped = model_dropped(world, op);
    bool all_true = true;
    for (int i = 0; i < op->added.count; i++) {
        all_true &= actors_find(&op->actors, op->added.items[i]) >= 0 &&
                    actors_find(sources_of(world, op), op->added.items[i]) < 0;
    }
    for (int i = 0; i < op->removed.count; i++) {
        all_true &= actors_find(&dropped, op->removed.items[i]) >= 0;
    }
    return all_true;
}

static status_set splice_faults(const model *world, const operation *op) {
    status_set faults = dead_fault(world, op->target);
    for (int i = 0; i < op->actors.count; i++) {
        faults |= link_faults(world, op->actors.items[i], op);
        faults |= fault_if(actors_find(&op->actors, op->actors.items[i]) != i, QN_ERROR_CONFLICT);
    }
    bool in_bounds = range_end(world, op) <= sources_of(world, op)->count;
    if (in_bounds && rules_of[op->relation].symmetric && !rules_of[op->relation].many) {
        actor_list partners = *sources_of(world, op);
        append_missing(&partners, &op->actors);
        faults |= fault_if(partners.count - model_dropped(world, op).count > 1, QN_ERROR_CONFLICT);
    }
    return faults | fault_if(!in_bounds || !hints_are_true(world, op), QN_ERROR_INVALID);
}

static status_set target_fault(const model *world, const operation *op) {
    if (op->target != 0) {
        return dead_fault(world, op->target);
    }
    return fault_if(world->entities[op->actor].links[op->relation].targets.count > 0,
                    QN_ERROR_DEAD);
}

static status_set faults_of(const model *world, const operation *op) {
    switch (op->kind) {
    case OP_SPAWN:
        return fault_if((op->components >> IS_RESOURCE & 1U) != 0, QN_ERROR_INVALID);
    case OP_DESPAWN:
        return dead_faults(world, &op->actors);
    case OP_SET:
    case OP_ADD:
    case OP_REMOVE:
        return dead_fault(world, op->actor) |
               fault_if(op->component == IS_RESOURCE, QN_ERROR_INVALID);
    case OP_LINK:
        return link_faults(world, op->actor, op);
    case OP_UNLINK:
    case OP_WRITE_LINK:
        return dead_fault(world, op->actor) | target_fault(world, op);
    case OP_REPLACE:
    case OP_SPLICE:
        return splice_faults(world, op);
    case OP_SORT:
        return dead_fault(world, op->target);
    case OP_TOGGLE:
        return dead_fault(world, op->actor) |
               fault_if(!op->has_value && model_has(world, op->actor, op->component) &&
                            model_has(world, op->actor, IS_RESOURCE),
                        QN_ERROR_INVALID);
    case OP_SET_RESOURCE:
    case OP_REMOVE_RESOURCE:
    case OP_WRITE_RESOURCE:
    case OP_CLEAR_WORLD:
        return 0;
    default:
        return dead_fault(world, op->actor);
    }
}

// What is done.

static void create(model *world, int actor) {
    assert_int_equal(actor, ++world->last_actor);
    world->entities[actor].alive = true;
    actors_append(&world->living, actor);
}

static void add_default(model *world, int actor, component_kind component) {
    if (!model_has(world, actor, component)) {
        world->entities[actor].components |= 1U << component;
        world->entities[actor].values[component] = (sample){0};
    }
}

static void add(model *world, int actor, component_kind component) {
    world->entities[actor].tagged |= component == DISABLED;
    if (model_has(world, actor, component)) {
        return;
    }
    add_default(world, actor, component);
    if (component == VEHICLE) {
        add_default(world, actor, ENGINE);
        add_default(world, actor, POINT);
    }
    if (component == VEHICLE || component == ENGINE) {
        add_default(world, actor, STORY);
    }
}

static void set(model *world, int actor, component_kind component, sample value) {
    add(world, actor, component);
    world->entities[actor].values[component] = value;
}

static void spawn(model *world, const operation *op) {
    for (int i = 0; i < op->actors.count; i++) {
        create(world, op->actors.items[i]);
        for (component_kind component = 0; component < COMPONENT_KINDS; component++) {
            if ((op->components >> component & 1U) != 0) {
                set(world, op->actors.items[i], component, spawned_sample(op, i));
            }
        }
    }
}

static void detach_one_way(model *world, int source, relation_kind relation, int target) {
    model_links *links = &world->entities[source].links[relation];
    int place = actors_find(&links->targets, target);
    if (place >= 0) {
        actors_remove(&links->targets, target);
        actors_remove(&world->entities[target].links[relation].sources, source);
        memmove(links->data + place, links->data + place + 1,
                (size_t)(links->targets.count - place) * sizeof(sample));
    }
}

static void detach(model *world, int source, relation_kind relation, int target) {
    detach_one_way(world, source, relation, target);
    if (rules_of[relation].symmetric) {
        detach_one_way(world, target, relation, source);
    }
}

static void detach_all(model *world, int source, relation_kind relation) {
    const actor_list *targets = &world->entities[source].links[relation].targets;
    while (targets->count > 0) {
        detach(world, source, relation, targets->items[0]);
    }
}

// Returns the data of the link, new or old.
static sample *attach_one_way(model *world, int source, relation_kind relation, int target) {
    model_links *links = &world->entities[source].links[relation];
    if (actors_find(&links->targets, target) < 0) {
        if (!rules_of[relation].many) {
            detach_all(world, source, relation);
        }
        actors_append(&links->targets, target);
        actors_append(&world->entities[target].links[relation].sources, source);
        links->data[links->targets.count - 1] = (sample){0};
    }
    return &links->data[actors_find(&links->targets, target)];
}

// A null `data` leaves a link that is there its own.
static void attach(model *world, int source, relation_kind relation, int target,
                   const sample *data) {
    const relation_rules *rules = &rules_of[relation];
    bool is_new = actors_find(&world->entities[source].links[relation].targets, target) < 0;
    if (rules->symmetric && !rules->many && is_new) {
        detach_all(world, target, relation);
    }
    sample *own = attach_one_way(world, source, relation, target);
    if (data != NULL) {
        *own = *data;
    }
    if (rules->symmetric) {
        *attach_one_way(world, target, relation, source) = *own;
    }
}

static void destroy(model *world, int actor) {
    model_entity *entity = &world->entities[actor];
    for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
        detach_all(world, actor, relation);
        while (entity->links[relation].sources.count > 0) {
            detach(world, entity->links[relation].sources.items[0], relation, actor);
        }
    }
    for (component_kind component = 0; component < COMPONENT_KINDS; component++) {
        if (world->resources[component] == actor) {
            world->resources[component] = 0;
        }
    }
    entity->alive = false;
    entity->components = 0;
    actors_remove(&world->living, actor);
}

static void despawn(model *world, actor_list actors) {
    for (int i = 0; i < actors.count; i++) {
        actor_list owned = model_owned(world, actors.items[i]);
        for (int j = 0; j < owned.count; j++) {
            destroy(world, owned.items[j]);
        }
    }
}

static void set_resource(model *world, const operation *op) {
    if (world->resources[op->component] == 0) {
        create(world, op->actor);
        add(world, op->actor, IS_RESOURCE);
        world->resources[op->component] = op->actor;
    }
    set(world, world->resources[op->component], op->component, op->value);
}

static void append_unlisted(actor_list *list, const actor_list *old, int first, int end,
                            const actor_list *listed) {
    for (int i = first; i < end; i++) {
        if (actors_find(listed, old->items[i]) < 0) {
            actors_append(list, old->items[i]);
        }
    }
}

// In a symmetric relation, gives an actor's targets the order of its sources.
static void follow_sources(model *world, int actor, relation_kind relation) {
    if (!rules_of[relation].symmetric) {
        return;
    }
    model_links *links = &world->entities[actor].links[relation];
    const model_links old = *links;
    links->targets = links->sources;
    for (int i = 0; i < links->targets.count; i++) {
        links->data[i] = old.data[actors_find(&old.targets, links->targets.items[i])];
    }
}

static void splice(model *world, const operation *op) {
    const actor_list *old = sources_of(world, op);
    actor_list dropped = model_dropped(world, op);
    actor_list result = {0};
    append_unlisted(&result, old, 0, range_first(op), &op->actors);
    append_missing(&result, &op->actors);
    append_unlisted(&result, old, range_end(world, op), old->count, &op->actors);

    for (int i = 0; i < dropped.count; i++) {
        detach(world, dropped.items[i], op->relation, op->target);
    }
    for (int i = 0; i < op->actors.count; i++) {
        attach(world, op->actors.items[i], op->relation, op->target, NULL);
    }
    world->entities[op->target].links[op->relation].sources = result;
    follow_sources(world, op->target, op->relation);
    if (op->despawn_dropped) {
        despawn(world, dropped);
    }
}

static int key_of(const model *world, int actor) {
    bool has_point = model_has(world, actor, POINT);
    return sort_key(has_point ? world->entities[actor].values[POINT].number : 0);
}

static void sort(model *world, const operation *op) {
    actor_list *sources = &world->entities[op->target].links[op->relation].sources;
    for (int i = 1; i < sources->count; i++) {
        int actor = sources->items[i];
        int place = i;
        for (; place > 0 && key_of(world, sources->items[place - 1]) > key_of(world, actor);
             place--) {
            sources->items[place] = sources->items[place - 1];
        }
        sources->items[place] = actor;
    }
    follow_sources(world, op->target, op->relation);
}

// `copies` gives the copy of each actor, or the actor itself.
static void clone_links(model *world, int original, relation_kind relation, const int *copies) {
    const relation_rules *rules = &rules_of[relation];
    const model_links *from = &world->entities[original].links[relation];
    model_links *to = &world->entities[copies[original]].links[relation];
    for (int i = 0; i < from->targets.count; i++) {
        int target = from->targets.items[i];
        if (rules->symmetric && !rules->many && copies[target] == target) {
            continue;
        }
        actors_append(&to->targets, copies[target]);
        to->data[i] = (sample){from->data[i].number, copies[from->data[i].reference]};
        if (copies[target] == target) {
            actors_append(&world->entities[target].links[relation].sources, copies[original]);
        }
        if (copies[target] == target && rules->symmetric) {
            *attach_one_way(world, target, relation, copies[original]) = to->data[i];
        }
    }
    if (rules->symmetric) {
        to->sources = to->targets;
        return;
    }
    for (int i = 0; i < from->sources.count; i++) {
        int source = from->sources.items[i];
        if (copies[source] != source) {
            actors_append(&to->sources, copies[source]);
        }
    }
}

static void clone(model *world, const operation *op) {
    actor_list originals = model_owned(world, op->actor);
    int copies[MAX_ACTORS];
    for (int actor = 0; actor < MAX_ACTORS; actor++) {
        int place = actors_find(&originals, actor);
        copies[actor] = place < 0 ? actor : op->actors.items[place];
    }
    for (int i = 0; i < originals.count; i++) {
        const model_entity *from = &world->entities[originals.items[i]];
        model_entity *to = &world->entities[op->actors.items[i]];
        create(world, op->actors.items[i]);
        to->components = from->components & ~(1U << SCRATCH | 1U << IS_RESOURCE);
        to->dormant = from->dormant;
        to->switched = from->switched;
        to->tagged = from->tagged;
        memcpy(to->values, from->values, sizeof to->values);
        to->values[POINTER].reference = copies[from->values[POINTER].reference];
        for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
            clone_links(world, originals.items[i], relation, copies);
        }
    }
}

static void drop(model *world, int actor, component_kind component) {
    model_entity *entity = &world->entities[actor];
    entity->components &= ~(1U << component);
    entity->dormant &= entity->components;
    if (component == DISABLED) {
        entity->switched = false;
        entity->tagged = false;
    }
}

static void untag_down(model *world, int actor) {
    const actor_list *children = &world->entities[actor].links[CHILD_OF].sources;
    world->entities[actor].tagged = false;
    for (int i = 0; i < children->count; i++) {
        if (!world->entities[children->items[i]].off) {
            untag_down(world, children->items[i]);
        }
    }
}

static void toggle(model *world, const operation *op) {
    model_entity *entity = &world->entities[op->actor];
    const unsigned bit = entity->components & 1U << op->component;
    entity->dormant = op->has_value ? entity->dormant & ~bit : entity->dormant | bit;
}

static void switch_tree(model *world, const operation *op) {
    model_entity *root = &world->entities[op->actor];
    if (root->tagged && !root->off) {
        untag_down(world, op->actor);
    }
    root->tagged = false;
    root->switched = op->kind == OP_DISABLE;
}

static void work_out_disabled(model *world) {
    for (int i = 0; i < world->living.count; i++) {
        model_entity *entity = &world->entities[world->living.items[i]];
        actor_list above = model_above(world, world->living.items[i], CHILD_OF);
        entity->off = entity->switched;
        for (int j = 0; j < above.count; j++) {
            entity->off |= world->entities[above.items[j]].switched;
        }
        entity->components &= ~(1U << DISABLED);
        entity->components |= (unsigned)(entity->off || entity->tagged) << DISABLED;
    }
}

static void change_link(model *world, const operation *op) {
    bool linked =
        actors_find(&world->entities[op->actor].links[op->relation].targets, op->target) >= 0;
    if (op->kind == OP_LINK || linked) {
        attach(world, op->actor, op->relation, op->target, op->has_value ? &op->value : NULL);
    }
}

static void perform(model *world, const operation *op) {
    switch (op->kind) {
    case OP_SPAWN:
        spawn(world, op);
        break;
    case OP_DESPAWN:
        despawn(world, op->actors);
        break;
    case OP_CLEAR:
        world->entities[op->actor].components &= 1U << IS_RESOURCE;
        drop(world, op->actor, DISABLED);
        break;
    case OP_SET:
        set(world, op->actor, op->component, op->value);
        break;
    case OP_ADD:
        add(world, op->actor, op->component);
        break;
    case OP_REMOVE:
        drop(world, op->actor, op->component);
        break;
    case OP_WRITE:
        world->entities[op->actor].values[op->component] = op->value;
        break;
    case OP_SET_RESOURCE:
        set_resource(world, op);
        break;
    case OP_REMOVE_RESOURCE:
        drop(world, world->resources[op->component], op->component);
        break;
    case OP_WRITE_RESOURCE:
        world->entities[world->resources[op->component]].values[op->component] = op->value;
        break;
    case OP_LINK:
    case OP_WRITE_LINK:
        change_link(world, op);
        break;
    case OP_UNLINK:
        detach(world, op->actor, op->relation, op->target);
        break;
    case OP_UNLINK_ALL:
        detach_all(world, op->actor, op->relation);
        break;
    case OP_REPLACE:
    case OP_SPLICE:
        splice(world, op);
        break;
    case OP_SORT:
        sort(world, op);
        break;
    case OP_CLONE:
        clone(world, op);
        break;
    case OP_DISABLE:
    case OP_ENABLE:
        switch_tree(world, op);
        break;
    case OP_TOGGLE:
        toggle(world, op);
        break;
    default:
        despawn(world, world->living);
        break;
    }
}

status_set model_apply(model *world, const operation *op) {
    status_set faults = faults_of(world, op);
    if (faults != 0) {
        return faults;
    }
    perform(world, op);
    work_out_disabled(world);
    return STATUS_BIT(QN_OK);
}

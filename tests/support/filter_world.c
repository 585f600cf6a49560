// Each edit is made twice: in the world, and in the record.
#include "filter_world.h"

#include "check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

QN_ENUM(Temper, calm, wary, angry);
QN_COMPONENT(Stats, (int32_t, number), (int32_t, hp), (float, speed), (double, mass),
             (uint64_t, wealth), (bool, awake), (Temper, temper), (uint8_t, slots, 2));
QN_COMPONENT(Label, (int32_t, number), (qn_string, text), (int16_t, marks, QN_LIST));
QN_COMPONENT(Score, (int32_t, number), (int32_t, points));
QN_COMPONENT(Likes, (int32_t, number), (float, weight));
QN_TAG(Red);
QN_TAG(Blue);
QN_TAG(Ghost);
QN_TAG(Follows);

// The first actors are the roots that filter_paths names, and a resource. They stay so.
enum {
    RESOURCE_ACTOR = FILTER_CHOICES - 1,
    FIXED_ACTORS,
};

typedef union any_value {
    Stats stats;
    Label label;
    Score score;
} any_value;

static any_value make_value(filter_name name, int32_t number) {
    static const float speeds[] = {0, 0.1F, 3, NAN};
    static const double masses[] = {NAN, -INFINITY, 0.1, 3};
    static const char *const texts[] = {"", "a \"b\"", "c\\d", "\xc3\xa9"};
    static int16_t marks[FILTER_CHOICES][FILTER_CHOICES] = {{0}, {1}, {0, 2}, {0, 3, 0}};
    int32_t choice = number % FILTER_CHOICES;
    if (name == FILTER_STATS) {
        return (any_value){.stats = {number,
                                     choice - 1,
                                     speeds[choice],
                                     masses[choice],
                                     (UINT64_C(1) << 53) + (uint64_t)choice,
                                     choice == 1 || choice == 2,
                                     (Temper)(choice % 3),
                                     {7, (uint8_t)(80 * choice)}}};
    }
    if (name == FILTER_LABEL) {
        return (any_value){.label = {number, texts[choice], {marks[choice], (uint32_t)choice, 0}}};
    }
    return (any_value){.score = {number, choice}};
}

static size_t size_of(const filter_world *in, filter_name name) {
    return qn_component_get_info(in->world, filter_component(name))->type->size;
}

static int below(filter_world *in, int limit) {
    return random_below(&in->random, limit);
}

static int32_t pick_number(filter_world *in) {
    return below(in, 1000000);
}

// Half of the picks fall among the first and the last few, so that links meet and changes pile up.
static int pick_actor(filter_world *in) {
    for (;;) {
        int few = in->actor_count < 12 ? in->actor_count : 12;
        int way = below(in, 4);
        int actor = way == 0   ? below(in, few)
                    : way == 1 ? in->actor_count - 1 - below(in, few)
                               : below(in, in->actor_count);
        if (in->actors[actor].alive) {
            return actor;
        }
    }
}

static filter_name pick_component(filter_world *in) {
    return (filter_name)below(in, below(in, 4) == 0 ? FILTER_IS_RESOURCE : FILTER_GHOST);
}

static filter_actor *enrol(filter_world *in, qn_entity handle) {
    assert_true(in->actor_count < FILTER_MAX_ACTORS);
    assert_in_range(qn_entity_slot(handle), 0, FILTER_MAX_ACTORS);
    in->actor_in_slot[qn_entity_slot(handle)] = in->actor_count;
    filter_actor *actor = &in->actors[in->actor_count++];
    *actor = (filter_actor){.handle = handle, .alive = true};
    return actor;
}

int filter_world_actor(const filter_world *in, qn_entity entity) {
    assert_in_range(qn_entity_slot(entity), 0, FILTER_MAX_ACTORS);
    int actor = in->actor_in_slot[qn_entity_slot(entity)];
    assert_int_equal(in->actors[actor].handle, entity);
    return actor;
}

// Setting a tag that is there changes nothing.
static void note_set(const filter_world *in, filter_actor *actor, filter_name name,
                     int32_t number) {
    filter_part *part = &actor->parts[name];
    part->added = part->count == 0 ? in->clock : part->added;
    part->changed = part->count == 0 || name < FILTER_RED ? in->clock : part->changed;
    part->count = 1;
    part->number = number;
}

static void set(filter_world *in, filter_actor *actor, filter_name name) {
    int32_t number = pick_number(in);
    any_value value = make_value(name, number);
    assert_ok(
        qn_set_id(in->world, actor->handle, filter_component(name), size_of(in, name), &value));
    note_set(in, actor, name, number);
}

static void set_one(filter_world *in) {
    filter_actor *actor = &in->actors[pick_actor(in)];
    set(in, actor, pick_component(in));
}

static void remove_one(filter_world *in) {
    filter_actor *actor = &in->actors[pick_actor(in)];
    filter_name name = pick_component(in);
    assert_ok(qn_remove_id(in->world, actor->handle, filter_component(name)));
    actor->parts[name].count = 0;
}

static void overwrite(filter_world *in, filter_name name, void *place, qn_entity entity,
                      uint32_t time) {
    const qn_type *type = qn_component_get_info(in->world, filter_component(name))->type;
    filter_part *part = &in->actors[filter_world_actor(in, entity)].parts[name];
    part->number = pick_number(in);
    part->changed = time;
    any_value value = make_value(name, part->number);
    qn_value_free(in->world, type, place);
    assert_ok(qn_value_copy(in->world, type, place, &value));
}

static void write_in_place(filter_world *in) {
    qn_entity entity = in->actors[pick_actor(in)].handle;
    filter_name name = (filter_name)below(in, FILTER_RED);
    void *place = qn_get_mut_id(in->world, entity, filter_component(name), size_of(in, name));
    if (place != NULL) {
        overwrite(in, name, place, entity, in->clock);
    }
}

void filter_world_write(filter_world *in, qn_iter *batch, const qn_row_list *selected,
                        filter_name name, uint32_t time) {
    qn_component component = filter_component(name);
    size_t size = size_of(in, name);
    bool whole = below(in, 2) == 0;
    char *values =
        whole ? qn_write_id(batch, component, size) : qn_write_unmarked_id(batch, component, size);
    size_t count = selected == NULL ? batch->count : selected->count;
    for (size_t i = 0; values != NULL && i < count; i++) {
        size_t row = selected == NULL ? i : selected->rows[i];
        if (whole || below(in, 8) == 0) {
            overwrite(in, name, values + row * size, batch->entities[row], time);
            assert_ok(whole ? QN_OK : qn_mark_id(batch, component, row));
        }
    }
}

// The filters cut tables into batches of every length.
static void write_batches(filter_world *in) {
    static const char *const texts[] = {
        "mut Stats",           "mut Label, !Red",         "mut Score, Blue",
        "mut Stats, !ChildOf", "mut Label, Stats.hp > 0", "mut Score, !Likes !Follows"};
    int choice = below(in, (int)COUNT_OF(texts));
    qn_query *query = qn_query_create(in->world, &(qn_query_desc){.text = texts[choice]});
    assert_non_null(query);
    bool masked = below(in, 2) == 0;
    for (qn_iter it = masked ? qn_query_iter_masked(query) : qn_query_iter(query); qn_next(&it);) {
        qn_row_list selected;
        if (masked) {
            qn_batch_rows(&it, &selected);
        }
        if (below(in, 3) == 0) {
            filter_world_write(in, &it, masked ? &selected : NULL,
                               (filter_name)(choice % FILTER_RED), in->clock);
        }
    }
    qn_query_destroy(query);
}

static void spawn_one(filter_world *in) {
    filter_actor *actor = enrol(in, qn_spawn(in->world));
    for (int i = below(in, 6); i > 0; i--) {
        set(in, actor, pick_component(in));
    }
}

void filter_world_spawn_many(filter_world *in, int count) {
    qn_entity *handles = calloc((size_t)count, sizeof *handles);
    char *values = calloc((size_t)count, FILTER_RED * sizeof(any_value));
    assert_true(handles != NULL && values != NULL);
    filter_name left_out = (filter_name)below(in, FILTER_GHOST);
    int32_t first_number = pick_number(in);
    int run = 1 << below(in, 8);
    qn_value arrays[FILTER_GHOST];
    size_t array_count = 0;
    for (filter_name name = FILTER_STATS; name < FILTER_GHOST; name++) {
        size_t size = size_of(in, name);
        char *array = size == 0 ? NULL : values + (size_t)count * name * sizeof(any_value);
        for (int i = 0; array != NULL && i < count; i++) {
            any_value value = make_value(name, first_number + i / run);
            memcpy(array + (size_t)i * size, &value, size);
        }
        arrays[array_count] = (qn_value){filter_component(name), size, array};
        array_count += name != left_out;
    }
    assert_ok(qn_spawn_arrays(in->world, (size_t)count, handles, arrays, array_count));
    for (int i = 0; i < count; i++) {
        filter_actor *actor = enrol(in, handles[i]);
        for (filter_name name = FILTER_STATS; name < FILTER_GHOST; name++) {
            if (name != left_out) {
                note_set(in, actor, name, first_number + i / run);
            }
        }
    }
    free(values);
    free(handles);
}

static void spawn_some(filter_world *in) {
    filter_world_spawn_many(in, 1 + below(in, below(in, 6) == 0 ? 150 : 8));
}

static filter_link *links_of(filter_world *in, int source, filter_name relation) {
    return in->actors[source].links[relation - FILTER_CHILD_OF];
}

static void note_unlink(filter_world *in, int source, filter_name relation, int index) {
    filter_part *part = &in->actors[source].parts[relation];
    filter_link *links = links_of(in, source, relation);
    in->actors[links[index].target].parts[relation].sources_changed = in->clock;
    part->changed = in->clock;
    part->count--;
    memmove(links + index, links + index + 1, (size_t)(part->count - index) * sizeof *links);
}

static bool is_at_or_below(filter_world *in, int actor, int ancestor) {
    while (actor != ancestor && in->actors[actor].parts[FILTER_CHILD_OF].count > 0) {
        actor = links_of(in, actor, FILTER_CHILD_OF)->target;
    }
    return actor == ancestor;
}

static void link_one(filter_world *in) {
    int source = pick_actor(in);
    int target = pick_actor(in);
    filter_name relation = (filter_name)(FILTER_CHILD_OF + below(in, FILTER_RELATIONS));
    filter_part *part = &in->actors[source].parts[relation];
    filter_link *links = links_of(in, source, relation);
    int index = 0;
    while (index < part->count && links[index].target != target) {
        index++;
    }
    if (index == FILTER_MAX_LINKS ||
        (relation == FILTER_CHILD_OF &&
         (source < FIXED_ACTORS || is_at_or_below(in, target, source)))) {
        return;
    }
    Likes data = {.number = pick_number(in)};
    data.weight = (float)(data.number % FILTER_CHOICES);
    assert_ok(qn_link_id(in->world, in->actors[source].handle, filter_component(relation),
                         in->actors[target].handle, size_of(in, relation), &data));
    bool is_new = index == part->count;
    if (is_new && relation != FILTER_LIKES && part->count > 0) {
        note_unlink(in, source, relation, --index);
    }
    if (is_new) {
        part->count++;
        part->added = in->clock;
        in->actors[target].parts[relation].sources_changed = in->clock;
    }
    part->changed = is_new || relation == FILTER_LIKES ? in->clock : part->changed;
    links[index] = (filter_link){target, data.number};
}

static void unlink_one(filter_world *in) {
    int source = pick_actor(in);
    filter_name relation = (filter_name)(FILTER_CHILD_OF + below(in, FILTER_RELATIONS));
    const filter_actor *actor = &in->actors[source];
    if (actor->parts[relation].count > 0) {
        int index = below(in, actor->parts[relation].count);
        assert_ok(qn_unlink_id(in->world, actor->handle, filter_component(relation),
                               in->actors[links_of(in, source, relation)[index].target].handle));
        note_unlink(in, source, relation, index);
    }
}

// Moving the first source to the end changes the order if there are at least two.
static void rotate_sources(filter_world *in) {
    filter_actor *target = &in->actors[pick_actor(in)];
    filter_name name = (filter_name)(FILTER_CHILD_OF + below(in, FILTER_RELATIONS));
    qn_component relation = filter_component(name);
    size_t count = qn_source_count_id(in->world, target->handle, relation);
    qn_walk first = qn_sources_id(in->world, target->handle, relation);
    if (qn_walk_next(&first)) {
        assert_ok(qn_splice_id(in->world, target->handle, relation, count, 0,
                               &(qn_source_list){.entities = &first.entity, .count = 1}));
    }
    if (count > 1) {
        target->parts[name].sources_changed = in->clock;
    }
}

static void despawn_one(filter_world *in) {
    int root = pick_actor(in);
    if (root < FIXED_ACTORS) {
        return;
    }
    assert_ok(qn_despawn(in->world, in->actors[root].handle));
    for (int actor = 0; actor < in->actor_count; actor++) {
        in->actors[actor].alive &= !is_at_or_below(in, actor, root);
    }
    for (int actor = 0; actor < in->actor_count; actor++) {
        for (filter_name relation = FILTER_CHILD_OF; relation < FILTER_NAMES; relation++) {
            for (int i = in->actors[actor].parts[relation].count; i-- > 0;) {
                if (!in->actors[actor].alive ||
                    !in->actors[links_of(in, actor, relation)[i].target].alive) {
                    note_unlink(in, actor, relation, i);
                }
            }
        }
    }
}

static void choose_target(filter_world *in) {
    int actor = pick_actor(in);
    in->targets[below(in, FILTER_CHOICES)] = actor;
}

void filter_world_edit(filter_world *in) {
    static void (*const edits[])(filter_world *) = {
        set_one,        set_one,        set_one,        remove_one,   remove_one,
        write_in_place, write_in_place, spawn_one,      spawn_one,    link_one,
        link_one,       link_one,       link_one,       link_one,     despawn_one,
        despawn_one,    unlink_one,     rotate_sources, choose_target};
    int way = below(in, 60);
    (way == 0 ? spawn_some : way < 3 ? write_batches : edits[below(in, (int)COUNT_OF(edits))])(in);
}

void filter_world_bind(const filter_world *in, const filter_query *query, qn_query *real) {
    qn_entity targets[FILTER_CHOICES];
    for (int i = 0; i < FILTER_CHOICES; i++) {
        targets[i] = in->actors[in->targets[i]].handle;
    }
    for (const filter_node *node = query->nodes; node < query->nodes + query->node_count; node++) {
        if (node->parameter[0] != '\0') {
            assert_ok(qn_query_bind(real, node->parameter, filter_argument(node, targets)));
        }
    }
}

static void register_all(qn_world *world, unsigned sparse) {
    const qn_type *types[] = {QN_TYPE(Stats), QN_TYPE(Label), QN_TYPE(Score),
                              QN_TYPE(Red),   QN_TYPE(Blue),  QN_TYPE(Ghost)};
    for (unsigned name = 0; name < COUNT_OF(types); name++) {
        qn_component_desc desc = {.type = types[name],
                                  .is.sparse = (sparse >> name & 1) != 0,
                                  .is.hides = name == FILTER_GHOST};
        assert_int_not_equal(qn_component_register(world, &desc).id, 0);
    }
    assert_int_not_equal(qn_register(world, Follows, .is.relation = true).id, 0);
    assert_int_not_equal(qn_register(world, Likes, .is.relation = true, .is.many = true).id, 0);
}

filter_world *filter_world_create(qn_world *world, uint64_t seed, unsigned sparse) {
    filter_world *in = calloc(1, sizeof *in);
    if (in == NULL) {
        fail_test("out of memory");
    }
    in->world = world;
    in->random.state = seed;
    in->clock = 1;
    register_all(world, sparse);
    for (int i = 0; i < RESOURCE_ACTOR; i++) {
        enrol(in, qn_spawn(world, QN(Name, {filter_paths[i]})));
    }
    assert_ok(qn_set_resource(world, Score, {1, 1}));
    filter_actor *resource = enrol(in, qn_resource_entity(world, Score));
    note_set(in, resource, FILTER_SCORE, 1);
    note_set(in, resource, FILTER_IS_RESOURCE, 0);
    for (int i = 0; i < 30; i++) {
        spawn_one(in);
        link_one(in);
        link_one(in);
        choose_target(in);
    }
    return in;
}

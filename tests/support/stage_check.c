// Compares a stage with the model, through every way that there is of reading a world.
#include "dump.h"
#include "stage.h"

#include <stdio.h>

typedef struct checker {
    stage *on;
    const model *expected;
    const qn_world *world;
    int actor;           // the one being checked
    const char *subject; // the component, relation or query being checked
    int lives;           // tracked values seen so far
} checker;

#define require(check, condition)                                                    \
    ((condition) ? (void)0                                                           \
                 : fail_test("%s\nactor %d, %s: not so that %s", (check)->on->where, \
                             (check)->actor, (check)->subject, #condition))

static qn_entity handle_of(const checker *check, int actor) {
    return check->on->handles[actor];
}

static void check_sample(const checker *check, const qn_type *type, component_kind shape,
                         sample wanted, const void *actual) {
    if (type->size == 0) {
        return;
    }
    require(check, actual != NULL);
    stage_value made;
    const void *value = stage_make_value(check->on, shape, wanted, &made);
    if (!qn_value_equal(type, actual, value)) {
        fail_test("%s\nactor %d: %s is %s, not %s", check->on->where, check->actor, type->name,
                  dump_value(type, actual), dump_value(type, value));
    }
    require(check, shape != TRACKED || ((const Tracked *)actual)->home == actual);
}

static void check_component(checker *check, component_kind component) {
    const qn_component_info *info = check->on->components[component];
    const qn_entity entity = handle_of(check, check->actor);
    const bool has = model_has(check->expected, check->actor, component);
    check->subject = info->name;
    require(check, qn_has_id(check->world, entity, info->component) == has);
    const bool is_off = (check->expected->entities[check->actor].dormant >> component & 1U) != 0;
    require(check, qn_is_on_id(check->world, entity, info->component) == (has && !is_off));
    const void *value = qn_get_id(check->world, entity, info->component, info->type->size);
    require(check, has || value == NULL);
    if (info->type->size != 0) {
        require(check, qn_get_inline_(qn_get_id, check->world, entity, info->component,
                                      info->type->size) == value);
    }
    if (has) {
        check_sample(check, info->type, component,
                     check->expected->entities[check->actor].values[component], value);
        check->lives += component == TRACKED;
    }
}

static void check_walk(const checker *check, qn_walk walk, const actor_list *wanted) {
    for (int i = 0; i < wanted->count; i++) {
        require(check, qn_walk_next(&walk));
        require(check, walk.entity == handle_of(check, wanted->items[i]));
    }
    require(check, !qn_walk_next(&walk));
    require(check, walk.status == QN_OK);
}

static void check_link_data(checker *check, relation_kind relation) {
    const qn_component_info *info = check->on->relations[relation];
    const model_links *links = &check->expected->entities[check->actor].links[relation];
    const qn_entity entity = handle_of(check, check->actor);
    qn_walk walk = qn_targets_id(check->world, entity, info->component);
    for (int i = 0; info->type->size != 0 && qn_walk_next(&walk); i++) {
        require(check, walk.data == qn_get_link_id(check->world, entity, info->component,
                                                   walk.entity, info->type->size));
        check_sample(check, info->type, rules_of[relation].data, links->data[i], walk.data);
        check->lives += rules_of[relation].data == TRACKED;
    }
}

// This asks only the world, so it holds whatever the model says.
static void check_symmetry(checker *check, relation_kind relation) {
    const qn_component_info *info = check->on->relations[relation];
    const qn_entity entity = handle_of(check, check->actor);
    qn_walk source = qn_sources_id(check->world, entity, info->component);
    qn_walk target = qn_targets_id(check->world, entity, info->component);
    while (qn_walk_next(&target)) {
        require(check, qn_walk_next(&source) && source.entity == target.entity);
        require(check, qn_value_equal(info->type, source.data, target.data));
    }
    require(check, !qn_walk_next(&source));
}

static void check_relation(checker *check, relation_kind relation) {
    const qn_world *world = check->world;
    const qn_component id = check->on->relations[relation]->component;
    const model_links *links = &check->expected->entities[check->actor].links[relation];
    const qn_entity entity = handle_of(check, check->actor);
    const int first = links->targets.count > 0 ? links->targets.items[0] : 0;
    check->subject = relation_names[relation];
    check_walk(check, qn_sources_id(world, entity, id), &links->sources);
    check_walk(check, qn_targets_id(world, entity, id), &links->targets);
    require(check, qn_source_count_id(world, entity, id) == (size_t)links->sources.count);
    require(check, qn_target_id(world, entity, id) == handle_of(check, first));
    require(check, qn_has_id(world, entity, id) == (first != 0));
    check_link_data(check, relation);
    if (rules_of[relation].symmetric) {
        check_symmetry(check, relation);
    }
    if (!rules_of[relation].many) {
        actor_list above = model_above(check->expected, check->actor, relation);
        actor_list below = model_below(check->expected, check->actor, relation);
        actors_remove(&above, check->actor);
        check_walk(check, qn_ancestors_id(world, entity, id), &above);
        check_walk(check, qn_descendants_id(world, entity, id), &below);
    }
}

static void check_listing(checker *check) {
    const model_entity *wanted = &check->expected->entities[check->actor];
    const qn_entity entity = handle_of(check, check->actor);
    // One that is off also has the component that says why.
    size_t count = wanted->off;
    for (component_kind component = 0; component < COMPONENT_KINDS; component++) {
        count += model_has(check->expected, check->actor, component);
        count += wanted->dormant >> component & 1U;
    }
    for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
        count += wanted->links[relation].targets.count > 0;
    }
    check->subject = "its list of components";
    qn_component listed[2 * COMPONENT_KINDS + RELATION_KINDS + 1];
    require(check, qn_components_of(check->world, entity, listed, COUNT_OF(listed)) == count);
    for (size_t i = 0; i < count; i++) {
        require(check, qn_has_id(check->world, entity, listed[i]));
        require(check, i == 0 || listed[i - 1].id < listed[i].id);
    }
}

static void check_resources(checker *check) {
    size_t present = 0;
    for (component_kind component = 0; component < COMPONENT_KINDS; component++) {
        const qn_component_info *info = check->on->components[component];
        check->actor = check->expected->resources[component];
        check->subject = info->name;
        const qn_entity entity = handle_of(check, check->actor);
        const bool has = component < NAME && model_has(check->expected, check->actor, component);
        const size_t size = info->type->size;
        require(check, qn_resource_entity_id(check->world, info->component) == entity);
        const void *value = has ? qn_get_id(check->world, entity, info->component, size) : NULL;
        require(check, qn_get_resource_id(check->world, info->component, size) == value);
        require(check, qn_get_resource_inline_(check->world, info->component, size) == value);
        present += has;
    }
    require(check, qn_resources(check->world, NULL, 0) == present);
}

static bool is_named(const model *expected, int actor, int name) {
    return model_has(expected, actor, NAME) &&
           expected->entities[actor].values[NAME].number % NAME_CHOICES == name;
}

static int find_child(const checker *check, int parent, int name) {
    const model *expected = check->expected;
    const actor_list *candidates =
        parent != 0 ? &expected->entities[parent].links[CHILD_OF].sources : &expected->living;
    int found = 0;
    for (int i = candidates->count - 1; i >= 0; i--) {
        int actor = candidates->items[i];
        bool first_root = expected->entities[actor].links[CHILD_OF].targets.count == 0 &&
                          (found == 0 || qn_entity_slot(handle_of(check, actor)) <
                                             qn_entity_slot(handle_of(check, found)));
        if (is_named(expected, actor, name) && (parent != 0 || first_root)) {
            found = actor;
        }
    }
    return found;
}

// Every path of one and two names from the actor being checked, which may be the null one.
static void check_lookups(checker *check) {
    static const char *const escaped[NAME_CHOICES] = {"", "a", "ab", "c\\/d", "e\\\\f"};
    const qn_entity parent = handle_of(check, check->actor);
    for (int name = 1; name < NAME_CHOICES; name++) {
        const int child = find_child(check, check->actor, name);
        check->subject = escaped[name];
        require(check, qn_lookup(check->world, parent, escaped[name]) == handle_of(check, child));
        for (int next = 1; child != 0 && next < NAME_CHOICES; next++) {
            char path[16];
            (void)snprintf(path, sizeof path, "%s/%s", escaped[name], escaped[next]);
            require(check, qn_lookup(check->world, parent, path) ==
                               handle_of(check, find_child(check, child, next)));
        }
    }
}

typedef struct query_case {
    const char *text;
    bool (*matches)(unsigned components);
    unsigned shown; // the hiding tags that it lifts
} query_case;

#define HAS(component) ((components >> (component)&1U) != 0)

static bool anything(unsigned components) {
    (void)components;
    return true;
}

static bool point_without_marker(unsigned components) {
    return HAS(POINT) && !HAS(MARKER);
}

static bool story_and_tracked(unsigned components) {
    return HAS(STORY) && HAS(TRACKED);
}

static bool nested(unsigned components) {
    return (HAS(MARKER) || HAS(POINTER)) && !(HAS(ENGINE) && (HAS(SCRATCH) || !HAS(NAME)));
}

static bool disabled(unsigned components) {
    return HAS(DISABLED);
}

static bool resource_with_point(unsigned components) {
    return HAS(IS_RESOURCE) && HAS(POINT);
}

static const query_case query_cases[] = {
    {"Entity", anything, 0},
    {"?Point ?Scratch, allow(Disabled) allow(IsResource)", anything,
     1U << DISABLED | 1U << IS_RESOURCE},
    {"Point ?Vehicle, !Marker", point_without_marker, 0},
    {"mut Story Tracked ?Name", story_and_tracked, 0},
    {"?Pointer, (Marker | Pointer) !(Engine (Scratch | !Name))", nested, 0},
    {"Entity, Disabled", disabled, 1U << DISABLED},
    {"Point, IsResource", resource_with_point, 1U << IS_RESOURCE},
};

static void check_batch(const checker *check, const qn_query *query, const qn_iter *it) {
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(query, &count);
    for (size_t i = 0; i < count; i++) {
        if (fetches[i].kind != QN_FETCH_VALUE) {
            continue;
        }
        const qn_component id = fetches[i].component;
        const size_t size = qn_component_get_info(check->world, id)->type->size;
        const char *values = qn_read_id(it, id, size);
        for (size_t row = 0; row < it->count; row++) {
            const qn_entity entity = it->entities[row];
            require(check, qn_is_on_id(check->world, entity, id) == (values != NULL));
            require(check, values == NULL ||
                               qn_get_id(check->world, entity, id, size) == values + row * size);
        }
    }
}

static void check_query(checker *check, qn_query *query, const query_case *known) {
    const unsigned hidden = (1U << DISABLED | 1U << IS_RESOURCE) & ~known->shown;
    const actor_list *living = &check->expected->living;
    actor_list unseen = {0};
    check->subject = known->text;
    for (int i = 0; i < living->count; i++) {
        check->actor = living->items[i];
        const model_entity *entity = &check->expected->entities[check->actor];
        const unsigned components = entity->components & ~entity->dormant;
        const bool matches = known->matches(components) && (components & hidden) == 0;
        require(check, qn_query_match(query, handle_of(check, check->actor), NULL) ==
                           (matches ? QN_MATCH_YES : QN_MATCH_NO));
        if (matches) {
            actors_append(&unseen, check->actor);
        }
    }
    require(check, qn_query_count(query) == (size_t)unseen.count);
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        check_batch(check, query, &it);
        for (size_t row = 0; row < it.count; row++) {
            int place = 0;
            while (place < unseen.count &&
                   handle_of(check, unseen.items[place]) != it.entities[row]) {
                place++;
            }
            require(check, place < unseen.count);
            actors_remove(&unseen, unseen.items[place]);
        }
    }
    require(check, unseen.count == 0);
}

static size_t check_entity(checker *check) {
    size_t links = 0;
    for (component_kind component = 0; component < COMPONENT_KINDS; component++) {
        check_component(check, component);
    }
    for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
        check_relation(check, relation);
        links += (size_t)check->expected->entities[check->actor].links[relation].targets.count;
    }
    check_listing(check);
    check_lookups(check);
    return links;
}

void stage_check(stage *on, const model *expected) {
    checker all = {on, expected, on->test.world, 0, "", 0};
    checker *check = &all;
    size_t links = 0;
    check_lookups(check);
    for (check->actor = 0; check->actor <= expected->last_actor; check->actor++) {
        const bool alive = expected->entities[check->actor].alive;
        check->subject = "its handle";
        require(check, qn_alive(check->world, handle_of(check, check->actor)) == alive);
        links += alive ? check_entity(check) : 0;
    }
    check_resources(check);
    for (size_t i = 0; i < COUNT_OF(query_cases); i++) {
        if (on->queries[i] == NULL) {
            on->queries[i] = fixture_query(&on->test, query_cases[i].text);
        }
        check_query(check, on->queries[i], &query_cases[i]);
    }
    const qn_world_stats stats = qn_world_get_stats(check->world);
    check->subject = on->test.unclaimed_errors > 0 ? on->test.error.message : "the totals";
    require(check, on->test.unclaimed_errors == 0);
    require(check, stats.entities == (size_t)expected->living.count);
    require(check, stats.links == links);
    require(check,
            on->keeps_copies ? on->lives.living >= check->lives : on->lives.living == check->lives);
    require(check, on->lives.faults == 0);
}

#include "follower.h"

#include "support/dump.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SLOTS = 128,
    KINDS = COMPONENT_KINDS + RELATION_KINDS,
};

typedef struct known {
    qn_entity entity;
    uint32_t incarnation;
    bool is_new; // it was spawned since the last reading
    bool added[KINDS];
    char *values[KINDS];                // of a relation: its targets in order, with their data
    actor_list sources[RELATION_KINDS]; // as slots
    bool reordered[RELATION_KINDS];
} known;

struct follower {
    stage *on;
    qn_log *log;
    qn_query *changed[KINDS];
    qn_query *added[COMPONENT_KINDS];
    known slots[SLOTS];
};

#define require(reader, condition) \
    ((condition) ? (void)0 : fail_test("%s\nnot so that %s", (reader)->on->where, #condition))

static const qn_component_info *info_of(const follower *reader, int kind) {
    return kind < COMPONENT_KINDS ? reader->on->components[kind]
                                  : reader->on->relations[kind - COMPONENT_KINDS];
}

static qn_query *query_of(follower *reader, char sign, int kind) {
    char text[128];
    const char *name = info_of(reader, kind)->name;
    // It follows a component that is toggled off too.
    (void)snprintf(text, sizeof text, "Entity, %c%s allow(Disabled) allow(IsResource) allow(%s)",
                   sign, name, kind <= VEHICLE ? name : "Disabled");
    return fixture_query(&reader->on->test, text);
}

follower *follower_create(stage *on) {
    follower *reader = calloc(1, sizeof *reader);
    assert_non_null(reader);
    reader->on = on;
    qn_component components[KINDS];
    for (int kind = 0; kind < KINDS; kind++) {
        components[kind] = info_of(reader, kind)->component;
        reader->changed[kind] = query_of(reader, '>', kind);
        if (kind < COMPONENT_KINDS) {
            reader->added[kind] = query_of(reader, '+', kind);
        }
    }
    reader->log = qn_log_create(on->test.world, &(qn_log_desc){components, KINDS, true, true});
    return reader;
}

static void learn(known *entity, int kind, char *value) {
    free(entity->values[kind]);
    entity->values[kind] = value;
}

void follower_destroy(follower *reader) {
    for (int slot = 0; slot < SLOTS; slot++) {
        for (int kind = 0; kind < KINDS; kind++) {
            learn(&reader->slots[slot], kind, NULL);
        }
    }
    free(reader);
}

static known *known_of(follower *reader, qn_entity entity) {
    require(reader, qn_entity_slot(entity) < SLOTS);
    return &reader->slots[qn_entity_slot(entity)];
}

static char *read_value(const follower *reader, qn_entity entity, int kind) {
    const qn_world *world = reader->on->test.world;
    const qn_component_info *info = info_of(reader, kind);
    if (!qn_has_id(world, entity, info->component)) {
        return NULL;
    }
    if (!info->is.relation) {
        return dump_value(info->type, qn_get_id(world, entity, info->component, info->type->size));
    }
    const size_t capacity = 8192;
    char *text = calloc(1, capacity);
    assert_non_null(text);
    for (qn_walk walk = qn_targets_id(world, entity, info->component); qn_walk_next(&walk);) {
        char *data = dump_value(info->type, walk.data);
        (void)snprintf(text + strlen(text), capacity - strlen(text), "%llx %s ",
                       (unsigned long long)walk.entity, data);
        free(data);
    }
    return text;
}

static void follow_entry(follower *reader, const qn_log_entry *entry) {
    known *entity = known_of(reader, entry->entity);
    require(reader, entity->entity == (entry->kind == QN_LOG_SPAWN ? 0 : entry->entity));
    int kind = 0;
    while (entry->component.id != 0 && info_of(reader, kind)->component.id != entry->component.id) {
        kind++;
    }
    if (entry->kind == QN_LOG_SPAWN) {
        entity->entity = entry->entity;
        entity->is_new = true;
    } else if (entry->kind == QN_LOG_DESPAWN) {
        // Its removals and unlinks came first.
        for (kind = 0; kind < KINDS; kind++) {
            require(reader, entity->values[kind] == NULL);
            require(reader,
                    kind < COMPONENT_KINDS || entity->sources[kind - COMPONENT_KINDS].count == 0);
        }
        entity->entity = 0;
    } else if (entry->kind == QN_LOG_REMOVE) {
        learn(entity, kind, NULL);
    } else if (entry->kind == QN_LOG_REORDER) {
        entity->reordered[kind - COMPONENT_KINDS] = true;
    } else {
        known *target = known_of(reader, entry->target);
        actor_list *sources = &target->sources[kind - COMPONENT_KINDS];
        const int slot = (int)qn_entity_slot(entry->entity);
        require(reader, target->entity == entry->target);
        require(reader, (actors_find(sources, slot) < 0) == (entry->kind == QN_LOG_LINK));
        (entry->kind == QN_LOG_LINK ? actors_append : actors_remove)(sources, slot);
        // Any that are left must show as changed.
        learn(entity, kind, NULL);
    }
}

static void follow_changes(follower *reader, int kind) {
    for (qn_iter it = qn_query_iter(kind < COMPONENT_KINDS ? reader->added[kind] : NULL);
         qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            known_of(reader, it.entities[i])->added[kind] = true;
        }
    }
    for (qn_iter it = qn_query_iter(reader->changed[kind]); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            known *entity = known_of(reader, it.entities[i]);
            require(reader,
                    kind >= COMPONENT_KINDS || entity->values[kind] != NULL || entity->added[kind]);
            entity->added[kind] = false;
            learn(entity, kind, read_value(reader, it.entities[i], kind));
        }
    }
}

static void check_sources(const follower *reader, known *entity, relation_kind relation) {
    actor_list now = {0};
    qn_walk walk = qn_sources_id(reader->on->test.world, entity->entity,
                                 reader->on->relations[relation]->component);
    while (qn_walk_next(&walk)) {
        const int place = actors_find(&entity->sources[relation], (int)qn_entity_slot(walk.entity));
        require(reader, place == now.count || (place >= 0 && entity->reordered[relation]));
        actors_append(&now, (int)qn_entity_slot(walk.entity));
    }
    require(reader, now.count == entity->sources[relation].count);
    entity->sources[relation] = now;
    entity->reordered[relation] = false;
}

static void check_entity(follower *reader, qn_entity handle) {
    known *entity = known_of(reader, handle);
    const uint32_t incarnation = qn_incarnation(reader->on->test.world, handle);
    require(reader, entity->entity == handle);
    require(reader, entity->is_new || incarnation == entity->incarnation);
    entity->incarnation = incarnation;
    entity->is_new = false;
    for (int kind = 0; kind < KINDS; kind++) {
        char *value = read_value(reader, handle, kind);
        require(reader, (value == NULL) == (entity->values[kind] == NULL));
        require(reader, value == NULL || strcmp(value, entity->values[kind]) == 0);
        free(value);
    }
    for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
        check_sources(reader, entity, relation);
    }
}

void follower_catch_up(follower *reader, const model *expected) {
    for (qn_log_entry entry; qn_log_next(reader->log, &entry);) {
        follow_entry(reader, &entry);
    }
    for (int kind = 0; kind < KINDS; kind++) {
        follow_changes(reader, kind);
    }
    int count = 0;
    for (int slot = 0; slot < SLOTS; slot++) {
        count += reader->slots[slot].entity != 0;
    }
    require(reader, count == expected->living.count);
    for (int i = 0; i < count; i++) {
        check_entity(reader, reader->on->handles[expected->living.items[i]]);
    }
}

#include "dump.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct text {
    char *bytes;
    size_t length;
    size_t capacity;
} text;

static void *resized(void *block, size_t size) {
    void *moved = realloc(block, size + 1);
    if (moved == NULL) {
        fail_test("no memory for a dump");
    }
    return moved;
}

static void put(text *out, const char *part) {
    size_t length = strlen(part);
    if (out->bytes == NULL || out->length + length > out->capacity) {
        out->capacity = 2 * (out->length + length);
        out->bytes = resized(out->bytes, out->capacity);
    }
    memcpy(out->bytes + out->length, part, length + 1);
    out->length += length;
}

static void put_entity(text *out, const char *before, qn_entity entity) {
    char handle[32];
    (void)snprintf(handle, sizeof handle, "#%" PRIu32 ".%" PRIu32, qn_entity_slot(entity),
                   qn_entity_generation(entity));
    put(out, before);
    put(out, handle);
}

static void put_value(text *out, const qn_type *type, const void *value);

static void put_items(text *out, const qn_type *element, const char *items, size_t count) {
    put(out, "[");
    for (size_t i = 0; i < count; i++) {
        put(out, i == 0 ? "" : ", ");
        put_value(out, element, items + i * element->size);
    }
    put(out, "]");
}

static void put_struct(text *out, const qn_type *type, const char *value) {
    if (type->count == 0 && type->size != 0) {
        put_items(out, qn_type_primitive(QN_KIND_U8), value, type->size);
        return;
    }
    put(out, "{");
    for (size_t i = 0; i < type->count; i++) {
        put(out, i == 0 ? "" : ", ");
        put(out, type->fields[i].name);
        put(out, ": ");
        put_value(out, type->fields[i].type, value + type->fields[i].offset);
    }
    put(out, "}");
}

static void put_value(text *out, const qn_type *type, const void *value) {
    if (type->kind == QN_KIND_STRUCT) {
        put_struct(out, type, value);
    } else if (type->kind == QN_KIND_ARRAY) {
        put_items(out, type->element, value, type->count);
    } else if (type->kind == QN_KIND_LIST) {
        qn_list list;
        memcpy(&list, value, sizeof list);
        put_items(out, type->element, list.items, list.count);
    } else if (type->kind == QN_KIND_STRING) {
        put(out, "\"");
        put(out, qn_scalar_read(type, value).as.string);
        put(out, "\"");
    } else {
        char scalar[QN_MAX_NAME + 1];
        qn_scalar_format(type, value, scalar, sizeof scalar);
        put(out, scalar);
    }
}

static void put_links(text *out, const qn_component_info *relation, const char *arrow,
                      qn_walk walk) {
    while (qn_walk_next(&walk)) {
        put(out, "\n  ");
        put(out, relation->name);
        put_entity(out, arrow, walk.entity);
        if (relation->type->size != 0) {
            put(out, " ");
            put_value(out, relation->type, walk.data);
        }
    }
    assert_ok(walk.status);
}

static void put_component(text *out, const qn_world *world, const qn_component_info *info,
                          qn_entity entity) {
    if (info->is.relation) {
        put_links(out, info, " -> ", qn_targets_id(world, entity, info->component));
        put_links(out, info, " <- ", qn_sources_id(world, entity, info->component));
    } else if (qn_has_id(world, entity, info->component)) {
        put(out, "\n  ");
        put(out, info->name);
        if (info->type->size != 0) {
            put(out, " ");
            put_value(out, info->type, qn_get_id(world, entity, info->component, info->type->size));
        }
    }
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const qn_component_info *)a)->name, ((const qn_component_info *)b)->name);
}

static int by_slot(const void *a, const void *b) {
    uint32_t left = qn_entity_slot(*(const qn_entity *)a);
    uint32_t right = qn_entity_slot(*(const qn_entity *)b);
    return (left > right) - (left < right);
}

// By name, so that the order of registration does not show.
static qn_component_info *list_components(const qn_world *world, size_t count) {
    qn_component_info *components = resized(NULL, count * sizeof *components);
    for (size_t i = 0; i < count; i++) {
        components[i] = *qn_component_at(world, i);
    }
    qsort(components, count, sizeof *components, by_name);
    return components;
}

static qn_query *query_everything(qn_world *world) {
    text source = {0};
    put(&source, "Entity,");
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(world, i)) != NULL; i++) {
        if (info->is.hides) {
            put(&source, " allow(");
            put(&source, info->name);
            put(&source, ")");
        }
    }
    qn_query *query = qn_query_create(world, &(qn_query_desc){.text = source.bytes});
    free(source.bytes);
    assert_non_null(query);
    return query;
}

static qn_entity *list_entities(qn_world *world, size_t count) {
    qn_entity *entities = resized(NULL, count * sizeof *entities);
    qn_query *query = query_everything(world);
    size_t found = 0;
    memset(entities, 0, count * sizeof *entities);
    for (qn_iter it = qn_query_iter(query); qn_next(&it); found += it.count) {
        assert_true(found + it.count <= count);
        memcpy(entities + found, it.entities, it.count * sizeof *entities);
    }
    qn_query_destroy(query);
    assert_int_equal(found, count);
    return entities;
}

static void put_resource(text *out, const qn_world *world, const qn_component_info *info) {
    qn_entity entity = info->is.relation ? 0 : qn_resource_entity_id(world, info->component);
    if (entity != 0) {
        put(out, "resource ");
        put(out, info->name);
        put_entity(out, " ", entity);
        put(out, "\n");
    }
}

char *dump_world(qn_world *world) {
    qn_world_stats stats = qn_world_get_stats(world);
    qn_component_info *components = list_components(world, stats.components);
    qn_entity *entities = list_entities(world, stats.entities);

    text order = {0};
    put(&order, "order");
    for (size_t i = 0; i < stats.entities; i++) {
        put_entity(&order, " ", entities[i]);
    }

    text out = {0};
    qsort(entities, stats.entities, sizeof *entities, by_slot);
    for (size_t i = 0; i < stats.entities; i++) {
        put_entity(&out, "", entities[i]);
        for (size_t j = 0; j < stats.components; j++) {
            put_component(&out, world, &components[j], entities[i]);
        }
        put(&out, "\n");
    }
    for (size_t j = 0; j < stats.components; j++) {
        put_resource(&out, world, &components[j]);
    }
    put(&out, order.bytes);
    free(order.bytes);
    free(entities);
    free(components);
    return out.bytes;
}

char *dump_value(const qn_type *type, const void *value) {
    text out = {0};
    put_value(&out, type, value);
    return out.bytes;
}

void check_dump(qn_world *world, const char *expected, const char *file, int line) {
    char *actual = dump_world(world);
    check_same_text(actual, expected, file, line);
    free(actual);
}

void check_value(const qn_type *type, const void *value, const char *expected, const char *file,
                 int line) {
    char *actual = dump_value(type, value);
    check_same_text(actual, expected, file, line);
    free(actual);
}

#include "net/codec/schema.h"

#include <quoin/toggle.h>

// The nodes within it have theirs already.
static uint32_t count_cells(const net_node *node) {
    if (node->kind == QN_KIND_STRING || node->kind == QN_KIND_LIST) {
        return NET_VARIES;
    }
    if (node->kind == QN_KIND_ARRAY) {
        return node[1].cells == NET_VARIES ? NET_VARIES : node[1].cells * node->count;
    }
    if (node->kind != QN_KIND_STRUCT) {
        // An f64 that cannot be quantised keeps its bits in a second cell.
        return node->kind == QN_KIND_F64 && node->step != 0 ? 2 : 1;
    }
    uint32_t cells = 0;
    NET_FOR_FIELDS(field, node) {
        if (field->cells == NET_VARIES) {
            return NET_VARIES;
        }
        cells += field->cells;
    }
    return cells;
}

static bool add_plan(const qn_world *world, net_schema *schema, const qn_wire *wire) {
    qn_kind kind = wire->type->kind;
    net_node node = {.kind = kind,
                     .refers = wire->refers,
                     .count = (uint32_t)wire->count,
                     .offset = wire->offset,
                     .size = wire->type->size,
                     .step = kind == QN_KIND_F32 || kind == QN_KIND_F64 ? wire->step : 0,
                     .type = wire->type,
                     .foreign = wire->type->foreign};
    uint32_t index = schema->nodes.count;
    if (!qn_vector_push(world, &schema->nodes, node)) {
        return false;
    }
    size_t inner_count = kind == QN_KIND_STRUCT ? wire->count : wire->parts != NULL;
    for (size_t i = 0; i < inner_count; i++) {
        uint32_t first = schema->nodes.count;
        if (!add_plan(world, schema, &wire->parts[i])) {
            return false;
        }
        // A field without cells is left out, so that the work on a value follows its cells.
        if (kind == QN_KIND_STRUCT && schema->nodes.items[first].cells == 0) {
            schema->nodes.count = first;
        }
    }
    net_node *added = &schema->nodes.items[index];
    added->span = schema->nodes.count - index;
    added->cells = count_cells(added);
    return true;
}

static bool add_item(const qn_world *world, net_schema *schema, net_items *items,
                     const qn_schema_part *told) {
    net_item item = {.kind = told->resource ? NET_RESOURCE : NET_VALUE,
                     .refers = told->wire.refers,
                     .root = schema->nodes.count,
                     .info = told->info};
    if (!add_plan(world, schema, &told->wire)) {
        return false;
    }
    item.cells = schema->nodes.items[item.root].cells;
    if (told->info->is.relation) {
        item.kind = NET_LINKS;
        item.refers = true;
        item.cells = NET_VARIES;
    }
    return qn_vector_push(world, items, item);
}

// Every component has an item for being off, so that its first toggle does not change the schema.
// That would send everything again, and tell every client of it.
static bool add_off_tag(const qn_world *world, net_schema *schema, net_item subject) {
    const qn_component_info *tag = qn_toggle_tag(world, subject.info->component);
    net_item item = {.kind = NET_MISSING_TAG, .root = schema->nodes.count, .info = subject.info};
    net_node node = {.kind = QN_KIND_STRUCT, .span = 1};
    // The schema may list the tag by name.
    if (tag != NULL && net_item_of(schema, tag->component) == NET_NO_ITEM) {
        item.kind = NET_VALUE;
        item.info = tag;
        node.type = tag->type;
        qn_id_map_set(&schema->by_component, tag->component.id, schema->items.count + UINT64_C(1));
    }
    return qn_vector_push(world, &schema->nodes, node) &&
           qn_vector_push(world, &schema->items, item);
}

static bool add_items(const qn_world *world, net_schema *schema, const qn_schema *told) {
    net_items *items = &schema->items;
    if (!qn_id_map_reserve(world, &schema->by_component, 2 * told->count)) {
        return false;
    }
    for (uint32_t i = 0; i < told->count; i++) {
        if (!add_item(world, schema, items, &told->parts[i])) {
            return false;
        }
        if (!told->parts[i].resource) {
            qn_id_map_set(&schema->by_component, told->parts[i].info->component.id, i + 1);
        }
    }
    for (uint32_t i = 0; i < told->count; i++) {
        net_item order = items->items[i];
        if (order.kind != NET_LINKS) {
            continue;
        }
        order.kind = NET_ORDER;
        if (!qn_vector_push(world, items, order)) {
            return false;
        }
    }
    schema->listed = (uint32_t)told->count;
    schema->orders_end = items->count;
    for (uint32_t i = 0; i < told->count; i++) {
        if (items->items[i].kind == NET_VALUE && !add_off_tag(world, schema, items->items[i])) {
            return false;
        }
    }
    return true;
}

static bool add_message(const qn_world *world, net_schema *schema, const qn_schema *told) {
    if (told->count != 1 || told->parts->resource || told->parts->info->is.relation) {
        qn_fail(world, QN_ERROR_INVALID, "a message cannot be a relation or a resource, as %s is",
                told->count == 1 ? told->parts->info->name : "one");
        return false;
    }
    if (!add_item(world, schema, &schema->messages, told->parts)) {
        return false;
    }
    // The protocol fixes this hash as 32-bit FNV-1a.
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < told->encoded.length; i++) {
        hash = (hash ^ told->encoded.data[i]) * 16777619U;
    }
    schema->messages.items[schema->messages.count - 1].fingerprint = hash;
    return true;
}

// The first schema is of entities, and each of the rest is of a message.
static bool add_schemas(qn_world *world, qn_bytes bytes, net_schema *schema) {
    bool is_first = true;
    while (is_first || bytes.length > 0) {
        const qn_schema *told = qn_schema_decode(world, &bytes);
        if (told == NULL) {
            return false;
        }
        bool done = is_first ? add_items(world, schema, told) : add_message(world, schema, told);
        qn_schema_destroy(world, told);
        if (!done) {
            return false;
        }
        is_first = false;
    }
    return true;
}

// Only once the nodes have stopped moving.
static void find_plans(const net_schema *schema, const net_items *items) {
    for (uint32_t i = 0; i < items->count; i++) {
        items->items[i].plan = &schema->nodes.items[items->items[i].root];
    }
}

qn_status qn_net_bind(qn_world *world, qn_bytes bytes, bool learn, net_schema *schema) {
    if (bytes.length > NET_MAX_SCHEMA) {
        return qn_fail(world, QN_ERROR_LIMIT, "the schema is longer than 1 MiB");
    }
    if (learn && qn_schema_learn(world, bytes) != QN_OK) {
        return qn_last_failure(world);
    }
    if (!add_schemas(world, bytes, schema)) {
        qn_net_schema_clear(world, schema);
        return qn_last_failure(world);
    }
    find_plans(schema, &schema->items);
    find_plans(schema, &schema->messages);
    schema->revision = qn_component_revision(world);
    return QN_OK;
}

void qn_net_schema_clear(const qn_world *world, net_schema *schema) {
    qn_memory_free(world, schema->items.items);
    qn_memory_free(world, schema->messages.items);
    qn_memory_free(world, schema->nodes.items);
    qn_id_map_free(world, &schema->by_component);
    *schema = (net_schema){0};
}

#include "net/codec/schema.h"

static void sum_up(net_node *node) {
    if (node->kind != QN_KIND_STRUCT && node->kind != QN_KIND_ARRAY) {
        bool varies = node->kind == QN_KIND_STRING || node->kind == QN_KIND_LIST;
        node->cells = varies ? NET_VARIES : node->kind == QN_KIND_F64 && node->step != 0 ? 2 : 1;
    }
    for (const net_node *section = node + 1; section < node + node->span;
         section += section->span) {
        node->cells = node->cells == NET_VARIES || section->cells == NET_VARIES ? NET_VARIES
                      : node->kind == QN_KIND_ARRAY ? section->cells * node->count
                                                    : node->cells + section->cells;
    }
}

// A field without cells is left out, so that the work on a value follows the number of its cells.
static bool add_plan(const qn_world *world, net_schema *schema, const qn_wire *wire) {
    qn_kind kind = wire->type->kind;
    net_node node = {.kind = kind,
                     .refers = wire->refers,
                     .count = (uint32_t)wire->count,
                     .offset = wire->offset,
                     .size = wire->type->size,
                     .step = kind == QN_KIND_F32 || kind == QN_KIND_F64 ? wire->step : 0,
                     .type = wire->type};
    uint32_t index = schema->nodes.count;
    bool done = net_push(world, &schema->nodes, node);
    size_t sections = kind == QN_KIND_STRUCT ? wire->count : wire->parts != NULL;
    for (size_t i = 0; done && i < sections; i++) {
        uint32_t first = schema->nodes.count;
        done = add_plan(world, schema, &wire->parts[i]);
        if (done && kind == QN_KIND_STRUCT && schema->nodes.items[first].cells == 0) {
            schema->nodes.count = first;
        }
    }
    if (done) {
        schema->nodes.items[index].span = schema->nodes.count - index;
        sum_up(&schema->nodes.items[index]);
    }
    return done;
}

static bool add_item(const qn_world *world, net_schema *schema, net_items *items,
                     const qn_schema_part *section) {
    bool is_relation = section->info->is.relation;
    net_item item = {.kind = is_relation         ? NET_LINKS
                             : section->resource ? NET_RESOURCE
                                                 : NET_VALUE,
                     .refers = is_relation || section->wire.refers,
                     .root = schema->nodes.count,
                     .info = section->info};
    if (!add_plan(world, schema, &section->wire)) {
        return false;
    }
    item.cells = is_relation ? NET_VARIES : schema->nodes.items[item.root].cells;
    return net_push(world, items, item);
}

static bool add_items(const qn_world *world, net_schema *schema, const qn_schema *told) {
    net_items *items = &schema->items;
    bool done = qn_id_map_reserve(world, &schema->by_component, told->count);
    for (uint32_t i = 0; done && i < told->count; i++) {
        done = add_item(world, schema, items, &told->parts[i]);
        if (!told->parts[i].resource) {
            qn_id_map_set(&schema->by_component, told->parts[i].info->component.id, i + 1);
        }
    }
    for (uint32_t i = 0; done && i < told->count; i++) {
        net_item order = items->items[i];
        if (order.kind == NET_LINKS) {
            order.kind = NET_ORDER;
            done = net_push(world, items, order);
        }
    }
    return done;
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
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < told->encoded.length; i++) {
        hash = (hash ^ told->encoded.data[i]) * 16777619U;
    }
    schema->messages.items[schema->messages.count - 1].fingerprint = hash;
    return true;
}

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
        return qn_net_status(world, false);
    }
    bool done = true;
    for (bool is_first = true; done && (is_first || bytes.length > 0); is_first = false) {
        const qn_schema *told = qn_schema_decode(world, &bytes);
        done = told != NULL && (is_first ? add_items : add_message)(world, schema, told);
        qn_schema_destroy(world, told);
    }
    if (!done) {
        qn_net_schema_clear(world, schema);
        return qn_net_status(world, false);
    }
    find_plans(schema, &schema->items);
    find_plans(schema, &schema->messages);
    schema->revision = qn_component_revision(world);
    return QN_OK;
}

void qn_net_schema_clear(const qn_world *world, net_schema *schema) {
    qn_net_free(world, schema->items.items);
    qn_net_free(world, schema->messages.items);
    qn_net_free(world, schema->nodes.items);
    qn_id_map_free(world, &schema->by_component);
    *schema = (net_schema){0};
}

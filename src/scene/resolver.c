#include "resolver.h"
#include "values.h"

#include <stdio.h>
#include <string.h>

// While a value is read and converted, a reference in it is a handle with the target for its
// generation and this slot, which no entity has. A registered default may hold a real handle.
#define TARGET_SLOT UINT32_MAX

static uint32_t binding_target(qn_resolver *resolver, const qn_node *node) {
    qn_load *load = resolver->load;
    qn_description *description = resolver->description;
    void **slot = qn_dictionary_put(load, &resolver->bindings, node->as.text);
    if (slot == NULL) {
        return QN_NO_INDEX;
    }
    if (*slot == NULL) {
        uint32_t *target = QN_SCRATCH(load, uint32_t, 1);
        const char *name =
            qn_region_text(load, &description->keeper.memory, node->as.text + 1, node->count - 1);
        qn_described_binding *binding =
            target && name ? QN_APPEND(load, &description->bindings, qn_described_binding) : NULL;
        if (binding == NULL) {
            return QN_NO_INDEX;
        }
        *binding = (qn_described_binding){name, node->place};
        *target = description->entities.count + description->bindings.count - 1;
        *slot = target;
    }
    return *(const uint32_t *)*slot;
}

static void fail_ambiguous(qn_resolver *resolver, const qn_node *node, uint32_t first) {
    const qn_description *description = resolver->description;
    const qn_described_entity *entities = description->entities.items;
    uint32_t other = qn_keys_at(&description->keys, first)->namesake;
    qn_load_fail(resolver->load, node->place, QN_ERROR_CONFLICT,
                 "'%.100s' is ambiguous: the entities on lines %u and %u have that key; "
                 "write its path from the top",
                 node->as.text, (unsigned)entities[first].place.line,
                 (unsigned)entities[other].place.line);
}

// Suggests the same path with the missing key mended.
static void fail_missing(qn_resolver *resolver, const qn_node *node, qn_key_match match) {
    const qn_keys *keys = &resolver->description->keys;
    const char *path = node->as.text;
    qn_suggestion key = {.wanted = match.rest, .length = strcspn(match.rest, "/")};
    bool bare = key.length == node->count;
    for (size_t i = 0; i < keys->entries.count; i++) {
        const qn_key *entry = qn_keys_at(keys, i);
        if (bare || entry->parent == match.parent) {
            qn_suggestion_offer(&key, qn_keys_text(keys, entry->key));
        }
    }
    char mended[256];
    qn_suggestion whole = {.wanted = path, .length = node->count};
    if (key.nearest != NULL) {
        (void)snprintf(mended, sizeof mended, "%.*s%s%s", (int)(match.rest - path), path,
                       key.nearest, match.rest + key.length);
        whole.nearest = mended;
    }
    qn_load_fail_unknown(resolver->load, node->place, "entity", &whole);
}

uint32_t qn_resolve_target(qn_resolver *resolver, const qn_node *node) {
    if (node->as.text[0] == '@') {
        return binding_target(resolver, node);
    }
    qn_key_match match = qn_keys_find(&resolver->description->keys, node->as.text);
    if (match.ambiguous != QN_NO_INDEX) {
        fail_ambiguous(resolver, node, match.ambiguous);
    } else if (match.index == QN_NO_INDEX) {
        fail_missing(resolver, node, match);
    }
    return match.index;
}

static bool refer(void *context, const qn_node *node, qn_entity *entity) {
    uint32_t target = qn_resolve_target(context, node);
    *entity = (qn_entity)target << 32 | TARGET_SLOT;
    return target != QN_NO_INDEX;
}

static void note_reference(qn_entity *at, void *context) {
    qn_resolver *resolver = context;
    if (qn_entity_slot(*at) != TARGET_SLOT) {
        return;
    }
    qn_described_reference *reference =
        QN_APPEND(resolver->load, &resolver->description->references, qn_described_reference);
    if (reference != NULL) {
        *reference = (qn_described_reference){at, qn_entity_generation(*at)};
    }
    *at = 0;
}

// The file's description of the type, unless the value names a field that only the world's has.
static const qn_type *type_to_read(const qn_catalog_entry *entry, const qn_node *node) {
    for (size_t i = 0; entry->written != entry->actual && i < qn_node_pairs(node); i++) {
        const qn_node *key = qn_node_key(node, i);
        if (qn_type_field(entry->written, key->as.text, key->count) == NULL &&
            qn_type_field(entry->actual, key->as.text, key->count) != NULL) {
            return entry->actual;
        }
    }
    return entry->written;
}

static void *read_data(qn_resolver *resolver, const qn_catalog_entry *entry, const qn_node *node) {
    qn_load *load = resolver->load;
    qn_keeper *keeper = &resolver->description->keeper;
    const qn_type *type = type_to_read(entry, node);
    void *data = qn_keeper_default(load, keeper, node->place, type);
    if (data == NULL) {
        return NULL;
    }
    qn_value_reader reader = {load, refer, resolver};
    if (entry->is.relation ? !qn_node_read_fields(&reader, node, "to", type, data)
                           : !qn_node_read(&reader, node, entry->name, type, data)) {
        return NULL;
    }
    if (type != entry->actual) {
        data = qn_keeper_convert(load, keeper, node->place, entry->actual, type, data);
        if (data == NULL) {
            qn_load_blame(load, node->place, entry->name);
        }
    }
    return data;
}

bool qn_resolve_value(qn_resolver *resolver, const qn_catalog_entry *entry, const qn_node *node,
                      qn_value *value) {
    const qn_type *type = entry->actual;
    *value = (qn_value){entry->component, type->size, NULL};
    bool is_empty = node->kind == QN_NODE_NULL || (node->kind == QN_NODE_MAP && node->count == 0) ||
                    (entry->is.relation && node->kind == QN_NODE_SCALAR);
    if (is_empty && !node->hides_colour && (entry->written == type || entry->written->count == 0)) {
        return qn_load_charge(resolver->load, node->place, 1, type->size);
    }
    void *data = read_data(resolver, entry, node);
    if (data == NULL) {
        return false;
    }
    qn_keeper_promise(&resolver->description->keeper, type);
    if (type->traits & QN_TRAIT_ENTITIES) {
        qn_value_visit_entities(type, data, note_reference, resolver);
    }
    value->data = type->size > 0 ? data : NULL;
    return !resolver->load->stopped;
}

#include "scene/resolve/component.h"
#include "scene/resolve/references.h"
#include "scene/resolve/type/values.h"

static bool refer(void *context, const qn_doc_node *node, qn_entity *entity) {
    uint32_t target = qn_resolve_target(context, node);
    *entity = target != QN_NO_INDEX ? qn_placeholder(target) : 0;
    return target != QN_NO_INDEX;
}

static void note_short_form(void *context, const qn_field *field) {
    const qn_resolver *resolver = context;
    if (resolver->is_overriding && resolver->hooks.on_short_override != NULL) {
        resolver->hooks.on_short_override(resolver->hooks.context, field->name);
    }
}

// The file's description of the type, unless the value names a field that only the world's has.
static const qn_type *type_to_read(const qn_catalog_entry *entry, const qn_doc_node *node) {
    if (entry->written == entry->actual) {
        return entry->written;
    }
    for (size_t i = 0; i < qn_doc_pairs(node); i++) {
        const qn_doc_node *key = qn_doc_key(node, i);
        if (qn_type_field(entry->written, key->as.text, key->count) == NULL &&
            qn_type_field(entry->actual, key->as.text, key->count) != NULL) {
            return entry->actual;
        }
    }
    return entry->written;
}

static bool read_into(qn_resolver *resolver, const qn_catalog_entry *entry, const qn_doc_node *node,
                      const qn_type *type, void *data) {
    qn_value_reader reader = {resolver->load, refer, resolver, note_short_form};
    return entry->is.relation ? qn_doc_read_fields(&reader, node, "to", type, data)
                              : qn_doc_read(&reader, node, entry->name, type, data);
}

static void *read_data(qn_resolver *resolver, const qn_catalog_entry *entry,
                       const qn_doc_node *node, const qn_type *type) {
    qn_load *load = resolver->load;
    qn_value_pool *pool = &resolver->description->pool;
    void *data = qn_value_pool_default(load, pool, node->place, type);
    if (data == NULL || !read_into(resolver, entry, node, type, data)) {
        return NULL;
    }
    if (type != entry->actual) {
        data = qn_value_pool_convert(load, pool, node->place, entry->actual, type, data);
        if (data == NULL) {
            qn_load_fail_from_core(load, node->place, entry->name);
        }
    }
    return data;
}

// A file that describes the type in its own way has its fields read so, and then moved across.
static bool read_over(qn_resolver *resolver, const qn_catalog_entry *entry, const qn_doc_node *node,
                      qn_described_value *value) {
    qn_value_pool *pool = &resolver->description->pool;
    const qn_type *written = type_to_read(entry, node);
    const qn_type *type = entry->actual;
    // A tag has nothing to override, but what the node says must still be checked.
    if (type->size == 0) {
        return read_data(resolver, entry, node, written) != NULL;
    }
    // So far the value has had no memory of its own: it stood for its defaults, or was the cache's.
    if (value->data == NULL || value->cached) {
        void *own = qn_value_pool_default(resolver->load, pool, node->place, type);
        if (own == NULL) {
            return false;
        }
        if (value->data != NULL) {
            memcpy(own, value->data, type->size);
        }
        value->data = own;
        value->cached = false;
        value->number = qn_value_pool_newest(pool, type);
    }
    // A value that must not be moved by its bytes is read in place too.
    if (qn_type_same_layout(written, type) || (type->traits & QN_TRAIT_MOVES) != 0) {
        return read_into(resolver, entry, node, type, value->data);
    }
    // Converting fills the fields that the node leaves out with defaults, which must not override.
    char *given = read_data(resolver, entry, node, written);
    if (given != NULL) {
        qn_doc_swap_given(node, written, type, value->data, given);
    }
    return given != NULL;
}

bool qn_resolve_value(qn_resolver *resolver, const qn_catalog_entry *entry, const qn_doc_node *node,
                      bool fresh, qn_described_value *value) {
    const qn_type *type = entry->actual;
    bool is_empty = !node->hides_colour &&
                    (node->kind == QN_DOC_NULL || (node->kind == QN_DOC_MAP && node->count == 0) ||
                     (entry->is.relation && node->kind == QN_DOC_SCALAR));
    resolver->is_overriding = !fresh;
    if (!fresh) {
        value->overridden = true;
        return is_empty || read_over(resolver, entry, node, value);
    }
    *value = (qn_described_value){.type = entry->index, .number = QN_NO_INDEX};
    // Nesting can repeat a tag, which has no size, without end.
    if (!qn_load_count_bytes(resolver->load, node->place, 1, sizeof *value)) {
        return false;
    }
    if (is_empty && (entry->written == type || entry->written->count == 0)) {
        return qn_load_count_bytes(resolver->load, node->place, 1, type->size);
    }
    void *data = read_data(resolver, entry, node, type_to_read(entry, node));
    if (data != NULL && type->size > 0) {
        value->data = data;
        value->number = qn_value_pool_newest(&resolver->description->pool, type);
    }
    return data != NULL && !resolver->load->stopped;
}

#include "scene/resolve/cache/values.h"
#include "sdk/type.h"

static void give_up(qn_resolver *resolver) {
    resolver->cache->misfit = true;
    resolver->load->stopped = true;
}

// A value begins as its type's defaults, even in the bytes that no field covers.
static bool reads_alike(const qn_type *a, const qn_type *b) {
    return qn_type_same_layout(a, b) && qn_type_same_options(a, b) &&
           (a->size == 0 || memcmp(a->defaults, b->defaults, a->size) == 0);
}

// The entry is looked up at the first use, as for a parsed file, so that the scene's types come in
// the same order.
static const qn_catalog_entry *check_type(qn_resolver *resolver, qn_scene_file *file,
                                          const qn_doc_node *key, uint32_t index) {
    const qn_catalog_entry *entry = qn_catalog_find_registered(&file->catalog, key->as.text);
    const qn_cached_type *cached = &file->cached->types.items[index];
    if (entry == NULL || !qn_is_cacheable(entry) || !reads_alike(entry->written, cached->written) ||
        !reads_alike(entry->actual, cached->actual)) {
        give_up(resolver);
        return NULL;
    }
    file->checked_types[index] = entry;
    return entry;
}

void qn_take_cached_value(qn_resolver *resolver, const qn_doc_node *key, const qn_doc_node *node,
                          uint32_t first) {
    qn_scene_file *file = resolver->scope->file;
    assert(node->kind == QN_DOC_VALUE && node->cached.type < file->cached->types.count);
    const qn_catalog_entry *entry = file->checked_types[node->cached.type];
    if (entry == NULL) {
        entry = check_type(resolver, file, key, node->cached.type);
        if (entry == NULL) {
            return;
        }
    }
    // An override needs to know which fields were written, and only the text tells that.
    if (qn_description_find_value(resolver->description, first, entry->index) != NULL) {
        give_up(resolver);
        return;
    }
    const qn_described_value value = {
        .data = node->as.value, .type = entry->index, .number = QN_NO_INDEX, .cached = true};
    if (qn_load_count_bytes(resolver->load, node->place, 1, sizeof value + entry->actual->size)) {
        qn_load_push(resolver->load, &resolver->description->values, value);
    }
}

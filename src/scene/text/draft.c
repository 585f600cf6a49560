// The limit on a document's depth bounds each recursion here.
#include "scene/text/draft.h"
#include "scene/text/spacing.h"

enum {
    SHORT_MAP = 16, // so many entries are searched in turn, and the later ones through the index
    RANK_SHIFT = 32 // leaves room between two ranks for all that may be placed there
};

void qn_draft_file_free(qn_draft_file *file) {
    qn_heap_free(file->load->heap, file->respellings.items);
    qn_heap_free(file->load->heap, file->indexed.items);
    qn_map_free(file->load->heap, &file->index);
    qn_source_free(file->load->world, &file->source);
}

const qn_layout_node *qn_draft_kept(const qn_draft *draft) {
    const bool keeps = draft != NULL && draft->kind == QN_DRAFT_KEPT && draft->source != NULL;
    return keeps ? qn_layout_resolve(draft->source) : NULL;
}

static bool is_of(const qn_draft *draft, qn_draft_kind kind, qn_layout_form form) {
    const qn_layout_node *kept = qn_draft_kept(draft);
    return kept != NULL ? kept->form == form : draft != NULL && draft->kind == kind;
}

bool qn_draft_is_map(const qn_draft *draft) {
    return is_of(draft, QN_DRAFT_MAP, QN_LAYOUT_MAP);
}

bool qn_draft_is_sequence(const qn_draft *draft) {
    return is_of(draft, QN_DRAFT_SEQUENCE, QN_LAYOUT_SEQUENCE);
}

bool qn_draft_is_scalar(const qn_draft *draft) {
    const qn_layout_node *kept = qn_draft_kept(draft);
    if (kept != NULL) {
        return kept->form == QN_LAYOUT_SCALAR && !kept->is_null;
    }
    return draft != NULL && (draft->kind == QN_DRAFT_TEXT ||
                             (draft->kind == QN_DRAFT_WORD && strcmp(draft->text, "null") != 0));
}

uint32_t qn_draft_length(const qn_draft *sequence) {
    assert(qn_draft_is_sequence(sequence));
    const qn_layout_node *kept = qn_draft_kept(sequence);
    return kept != NULL ? kept->count : sequence->count;
}

static const char *key_at(const qn_layout_node *map, size_t position) {
    return qn_layout_resolve(qn_layout_key(map, position))->as.text;
}

static bool is_merge_at(const qn_draft_file *file, const qn_layout_node *map, size_t position) {
    const qn_layout_node *key = qn_layout_resolve(qn_layout_key(map, position));
    return strcmp(key->as.text, "<<") == 0 && file->source.text[key->content] == '<';
}

// Looks in the value of a merge key, which is a map or a sequence of maps.
static const qn_layout_node *find_in_merged(const qn_draft_file *file, const qn_layout_node *merged,
                                            const char *key) {
    merged = qn_layout_resolve(merged);
    if (merged->form != QN_LAYOUT_SEQUENCE) {
        return qn_layout_find(file, merged, key);
    }
    for (uint32_t i = 0; i < merged->count; i++) {
        const qn_layout_node *found = qn_layout_find(file, qn_layout_value(merged, i), key);
        if (found != NULL) {
            return found;
        }
    }
    return NULL;
}

const qn_layout_node *qn_layout_find(const qn_draft_file *file, const qn_layout_node *map,
                                     const char *key) {
    if (map == NULL || qn_layout_resolve(map)->form != QN_LAYOUT_MAP) {
        return NULL;
    }
    map = qn_layout_resolve(map);
    const qn_layout_node *merged = NULL;
    for (uint32_t i = 0; i < map->count; i++) {
        if (!is_merge_at(file, map, i)) {
            if (strcmp(key_at(map, i), key) == 0) {
                return qn_layout_value(map, i);
            }
        } else if (merged == NULL) {
            merged = find_in_merged(file, qn_layout_value(map, i), key);
        }
    }
    return merged;
}

// What an open map's merge keys give for a key, or null.
static const qn_layout_node *find_merged(const qn_draft_file *file, const qn_draft *map,
                                         const char *key) {
    if (!map->merges) {
        return NULL;
    }
    for (const qn_draft_entry *entry = map->first; entry != NULL; entry = entry->next) {
        const qn_layout_node *found =
            entry->is_merge ? find_in_merged(file, entry->value->source, key) : NULL;
        if (found != NULL) {
            return found;
        }
    }
    return NULL;
}

static uint64_t hash_of(const qn_draft *map, const char *key) {
    return qn_hash_text(key, strlen(key)) + (uintptr_t)map;
}

qn_draft_entry *qn_draft_find(const qn_draft_file *file, const qn_draft *map, const char *key) {
    if (map == NULL) {
        return NULL;
    }
    assert(map->kind == QN_DRAFT_MAP);
    qn_draft_entry *entry = map->first;
    for (size_t i = 0; entry != NULL && i < SHORT_MAP; i++, entry = entry->next) {
        if (!entry->is_merge && strcmp(entry->key, key) == 0) {
            return entry;
        }
    }
    if (entry == NULL) {
        return NULL;
    }
    const uint32_t index = qn_map_get(&file->index, hash_of(map, key));
    if (index == QN_NO_INDEX) {
        return NULL;
    }
    entry = file->indexed.items[index];
    return entry->owner == map && strcmp(entry->key, key) == 0 ? entry : NULL;
}

bool qn_draft_has(const qn_draft_file *file, const qn_draft *map, const char *key) {
    if (map == NULL || map->kind != QN_DRAFT_MAP) {
        return qn_layout_find(file, qn_draft_kept(map), key) != NULL;
    }
    const qn_draft_entry *entry = qn_draft_find(file, map, key);
    return (entry != NULL && !entry->removed) || find_merged(file, map, key) != NULL;
}

static bool index_entry(qn_draft_file *file, qn_draft_entry *entry) {
    const uint64_t hash = hash_of(entry->owner, entry->key);
    const uint32_t index = file->indexed.count;
    if (!qn_load_push(file->load, &file->indexed, entry) ||
        !qn_load_allocated(file->load,
                           qn_map_reserve(file->load->heap, &file->index, (size_t)index + 1))) {
        return false;
    }
    if (qn_map_get(&file->index, hash) == QN_NO_INDEX) {
        qn_map_put(&file->index, hash, index);
    }
    return true;
}

qn_draft_entry *qn_draft_add(qn_draft_file *file, qn_draft *collection, const char *key) {
    if (collection == NULL || file->load->stopped) {
        return NULL;
    }
    assert(collection->kind == (key != NULL ? QN_DRAFT_MAP : QN_DRAFT_SEQUENCE));
    qn_draft_entry *entry = QN_SCRATCH(file->load, qn_draft_entry, 1);
    qn_draft *value = QN_SCRATCH(file->load, qn_draft, 1);
    if (entry == NULL || value == NULL) {
        return NULL;
    }
    *value = (qn_draft){0};
    collection->added++;
    collection->count++;
    *entry = (qn_draft_entry){.owner = collection,
                              .value = value,
                              .key = key,
                              .rank = (uint64_t)collection->added << RANK_SHIFT};
    if (collection->last != NULL) {
        collection->last->next = entry;
    } else {
        collection->first = entry;
    }
    collection->last = entry;
    const bool needs_index = key != NULL && collection->added > SHORT_MAP;
    return !needs_index || index_entry(file, entry) ? entry : NULL;
}

static qn_draft_entry *add_written(qn_draft_file *file, qn_draft *draft, const qn_layout_node *home,
                                   uint32_t position) {
    const bool is_map = home->form == QN_LAYOUT_MAP;
    qn_draft_entry *entry = qn_draft_add(file, draft, is_map ? key_at(home, position) : NULL);
    if (entry != NULL) {
        entry->value->source = qn_layout_value(home, position);
        entry->home = home;
        entry->position = position;
        entry->is_merge = is_map && is_merge_at(file, home, position);
        draft->merges |= entry->is_merge;
    }
    return entry;
}

static qn_draft_spread spread_of(const qn_draft_file *file, const qn_layout_node *collection) {
    if (collection->indented) {
        return QN_DRAFT_INDENTED;
    }
    const size_t first = collection->as.items[0].start;
    return qn_span_has_break(&file->source, collection->content, first) ? QN_DRAFT_LINES
                                                                        : QN_DRAFT_INLINE;
}

static bool has_entries(const qn_layout_node *node) {
    return node != NULL && qn_layout_is_collection(node) && node->count > 0;
}

qn_draft *qn_draft_reset(qn_draft_file *file, qn_draft *draft, qn_draft_kind kind,
                         qn_draft_style style) {
    if (draft == NULL) {
        return NULL;
    }
    const qn_layout_node *model = style.model != NULL ? qn_layout_resolve(style.model) : NULL;
    if (has_entries(draft->source)) {
        model = draft->source;
    }
    *draft =
        (qn_draft){.source = draft->source, .kind = (uint8_t)kind, .spread = (uint8_t)style.spread};
    if (has_entries(model)) {
        draft->model = model;
        draft->spread = (uint8_t)spread_of(file, model);
    }
    if (file->json && draft->spread == QN_DRAFT_INDENTED) {
        draft->spread = QN_DRAFT_LINES;
    }
    return draft;
}

bool qn_draft_expand(qn_draft_file *file, qn_draft *draft, const qn_layout_node *collection) {
    draft->source = collection;
    qn_draft_reset(file, draft,
                   collection->form == QN_LAYOUT_MAP ? QN_DRAFT_MAP : QN_DRAFT_SEQUENCE,
                   (qn_draft_style){0});
    for (uint32_t i = 0; i < collection->count; i++) {
        if (add_written(file, draft, collection, i) == NULL) {
            return false;
        }
    }
    return true;
}

static qn_draft *open_copy(qn_draft_file *file, qn_draft *draft, qn_draft_kind kind,
                           qn_draft_style style) {
    if (draft == NULL || draft->kind == kind) {
        return draft;
    }
    const qn_layout_node *kept = qn_draft_kept(draft);
    const bool is_of_kind =
        kind == QN_DRAFT_MAP ? qn_draft_is_map(draft) : qn_draft_is_sequence(draft);
    if (!is_of_kind || kept->count == 0) {
        return qn_draft_reset(file, draft, kind, style);
    }
    return qn_draft_expand(file, draft, kept) ? draft : NULL;
}

qn_draft *qn_draft_open(qn_draft_file *file, qn_draft *draft, qn_draft_kind kind,
                        qn_draft_style style) {
    const qn_layout_node *kept = qn_draft_kept(draft);
    const bool is_shared_map = kind == QN_DRAFT_MAP && kept != NULL &&
                               kept->form == QN_LAYOUT_MAP && kept->anchor != NULL &&
                               kept->anchor->has_aliases;
    if (!is_shared_map) {
        return open_copy(file, draft, kind, style);
    }
    const qn_layout_node *shared = draft->source;
    draft->source = NULL;
    qn_draft_reset(file, draft, kind, (qn_draft_style){kept, style.spread});
    qn_draft_entry *merge = qn_draft_add(file, draft, "<<");
    if (merge == NULL) {
        return NULL;
    }
    merge->is_merge = true;
    merge->value->source = shared;
    draft->merges = true;
    return draft;
}

// Gives the map those pairs of a merge key's value that it lacks, and returns the last entry so
// far. `outer` is the merged map that merges this one in turn, or null.
static qn_draft_entry *take_merged(qn_draft_file *file, qn_draft *map, const qn_layout_node *merged,
                                   const qn_layout_node *outer, qn_draft_entry *last) {
    merged = qn_layout_resolve(merged);
    if (!qn_layout_is_collection(merged)) {
        return last;
    }
    for (uint32_t i = 0; i < merged->count; i++) {
        const qn_layout_node *value = qn_layout_value(merged, i);
        if (merged->form == QN_LAYOUT_SEQUENCE) {
            last = take_merged(file, map, value, outer, last);
            continue;
        }
        if (is_merge_at(file, merged, i)) {
            last = take_merged(file, map, value, outer != NULL ? outer : merged, last);
            continue;
        }
        // A map's own keys win over merged ones, wherever they stand.
        const char *key = key_at(merged, i);
        if (qn_draft_find(file, map, key) != NULL ||
            (outer != NULL && qn_layout_find(file, outer, key) != value)) {
            continue;
        }
        qn_draft_entry *entry = add_written(file, map, merged, i);
        if (entry == NULL) {
            return last;
        }
        entry->rank = last->rank + 1;
        last = entry;
    }
    return last;
}

static void dissolve_merges(qn_draft_file *file, qn_draft *map) {
    if (map == NULL || !map->merges) {
        return;
    }
    for (qn_draft_entry *entry = map->first; entry != NULL; entry = entry->next) {
        if (entry->is_merge) {
            take_merged(file, map, entry->value->source, NULL, entry);
            qn_draft_remove(entry);
        }
    }
    map->merges = false;
}

qn_draft *qn_draft_open_flat(qn_draft_file *file, qn_draft *draft, qn_draft_style style) {
    qn_draft *map = open_copy(file, draft, QN_DRAFT_MAP, style);
    dissolve_merges(file, map);
    if (map == NULL || file->load->stopped) {
        return NULL;
    }
    map->lists_entities = true;
    return map;
}

void qn_draft_set(qn_draft *draft, qn_draft_kind kind, const char *text) {
    if (draft != NULL && text != NULL) {
        *draft = (qn_draft){.source = draft->source, .text = text, .kind = (uint8_t)kind};
    }
}

qn_draft_entry *qn_draft_put(qn_draft_file *file, qn_draft *map, const char *key) {
    qn_draft_entry *entry = qn_draft_find(file, map, key);
    if (entry == NULL) {
        entry = qn_draft_add(file, map, key);
        if (entry != NULL) {
            entry->value->source = find_merged(file, map, key);
        }
    } else if (entry->removed) {
        entry->removed = false;
        *entry->value = (qn_draft){0};
        map->count++;
    }
    return entry;
}

qn_draft_entry *qn_draft_move(qn_draft_file *file, qn_draft_entry *entry, qn_draft *map) {
    qn_draft_entry *moved = entry != NULL ? qn_draft_add(file, map, entry->key) : NULL;
    if (moved != NULL) {
        moved->value = entry->value;
        moved->new_key = entry->new_key;
        moved->home = entry->home;
        moved->position = entry->position;
        qn_draft_remove(entry);
    }
    return moved;
}

static int compare_ranks(const void *a, const void *b, void *context) {
    (void)context;
    const uint64_t x = *(const uint64_t *)a;
    const uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static bool exchange_ranks(qn_draft_file *file, const qn_draft_member *members, size_t count) {
    uint64_t *ranks = QN_SCRATCH(file->load, uint64_t, 2 * count);
    if (ranks == NULL) {
        return false;
    }
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        if (!members[i].is_newcomer) {
            ranks[taken++] = members[i].entry->rank;
        }
    }
    qn_sort(&(qn_sorter){sizeof *ranks, compare_ranks, NULL, ranks + count}, ranks, taken);
    for (size_t i = 0; i < count; i++) {
        if (!members[i].is_newcomer) {
            members[i].entry->rank = *ranks++;
        }
    }
    return true;
}

bool qn_draft_order(qn_draft_file *file, const qn_draft_member *members, size_t count,
                    bool rearrange) {
    if (rearrange && !exchange_ranks(file, members, count)) {
        return false;
    }
    size_t first = 0;
    while (first < count && members[first].is_newcomer) {
        first++;
    }
    for (size_t i = first; i > 0 && first < count; i--) {
        members[i - 1].entry->rank = members[i].entry->rank - 1;
    }
    for (size_t i = first < count ? first + 1 : 1; i < count; i++) {
        if (members[i].is_newcomer) {
            members[i].entry->rank = members[i - 1].entry->rank + 1;
        }
    }
    return true;
}

void qn_draft_remove(qn_draft_entry *entry) {
    if (entry != NULL && !entry->removed) {
        entry->removed = true;
        entry->owner->count--;
    }
}

void qn_draft_remove_key(qn_draft_file *file, qn_draft *map, const char *key) {
    if (map != NULL && find_merged(file, map, key) != NULL) {
        dissolve_merges(file, map);
    }
    qn_draft_remove(qn_draft_find(file, map, key));
}

#include "storage/registry.h"

#include "base/text.h"
#include "storage/index/directory.h"
#include "storage/index/places.h"
#include "storage/links.h"
#include "storage/off_tag.h"
#include "storage/sparse.h"
#include "storage/table/table.h"
#include "type/build.h"

#include <quoin/toggle.h>

#include <assert.h>

// Nothing writes to a component whose id is zero.
static const qn_info no_component = {.flags = UINT32_MAX};
static qn_info *const no_components[1] = {(qn_info *)&no_component};

void qn_infos_init(qn_infos *infos) {
    *infos = (qn_infos){.by_id = (qn_info **)no_components};
}

static void free_info(qn_store *store, qn_info *info) {
    const qn_heap *heap = &store->heap;
    qn_sparse_free(heap, info->sparse);
    qn_links_free(heap, info->links);
    qn_type_free(heap, info->about.type);
    qn_heap_free(heap, info->about.required);
    qn_directory_drop(store, info);
    qn_heap_free(heap, info);
}

void qn_store_free_forgotten(qn_store *store) {
    while (store->infos.forgotten != NULL) {
        qn_info *info = store->infos.forgotten;
        store->infos.forgotten = info->next_forgotten;
        free_info(store, info);
    }
}

static void free_component_index(qn_store *store) {
    if (store->infos.by_id_mask != 0) {
        qn_heap_free(&store->heap, store->infos.by_id);
    }
}

void qn_infos_free(qn_store *store) {
    for (uint32_t i = 0; i < store->infos.count; i++) {
        free_info(store, store->infos.items[i]);
    }
    qn_store_free_forgotten(store);
    free_component_index(store);
    qn_heap_free(&store->heap, store->infos.items);
    qn_heap_free(&store->heap, store->infos.outsiders.items);
}

// The index is kept a quarter full at most, so that nearly every lookup ends at its first place.
static bool reserve_component_index(qn_store *store) {
    uint32_t size = store->infos.by_id_mask + 1;
    if (store->infos.count + 1 <= size / 4) {
        return true;
    }
    size = QN_MAX(size * 2, 128);
    qn_info **places = qn_heap_resize(&store->heap, NULL, size, sizeof(void *));
    if (places == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < size; i++) {
        places[i] = no_components[0];
    }
    free_component_index(store);
    store->infos.by_id = places;
    store->infos.by_id_mask = size - 1;
    for (uint32_t i = 0; i < store->infos.count; i++) {
        *qn_store_place_of(store, store->infos.items[i]->id) = store->infos.items[i];
    }
    return true;
}

static qn_info *find_named(const qn_store *store, const char *name) {
    qn_info *info = qn_store_info(store, (qn_component){qn_hash_text(name, strlen(name)), NULL});
    return info != NULL && strcmp(info->name, name) == 0 ? info : NULL;
}

// Queries that have been bound to the component must be bound again.
static void revise(qn_store *store, qn_info *subject) {
    subject->revision = ++store->infos.revision;
    store->version++;
}

// These two are for a component that has just been registered, and one that is being forgotten.
// Each returns the other one of its pair, whose flags are now out of date, or null.
static qn_info *pair_off_tag(qn_store *store, qn_info *info) {
    qn_info *subject = info;
    qn_info *tag = info;
    if (qn_is_off_tag_name(info->name)) {
        subject = find_named(store, info->name + strlen(QN_OFF_TAG_PREFIX));
    }
    if (subject == NULL || qn_toggle_obstacle(subject) != NULL) {
        return NULL;
    }
    if (subject == info) {
        tag = find_named(store, qn_off_tag_name_of(info).text);
    }
    if (tag == NULL) {
        return NULL;
    }
    // Registering sees to that.
    assert(tag->sparse != NULL);
    subject->off_tag = tag;
    tag->off_tag_of = subject;
    revise(store, subject);
    return info == tag ? subject : tag;
}

static qn_info *unpair_off_tag(qn_store *store, qn_info *info) {
    qn_info *subject = info->off_tag != NULL ? info : info->off_tag_of;
    if (subject == NULL) {
        return NULL;
    }
    qn_info *tag = subject->off_tag;
    subject->off_tag = NULL;
    tag->off_tag_of = NULL;
    revise(store, subject);
    return info == tag ? subject : tag;
}

qn_info *qn_store_add_info(qn_store *store, const qn_type *type, qn_component_options is) {
    const qn_heap *heap = &store->heap;
    if (!qn_reserve(heap, &store->infos, store->infos.count + 1) ||
        !qn_reserve(heap, &store->infos.outsiders, store->infos.outsiders.count + 1) ||
        !reserve_component_index(store)) {
        return NULL;
    }
    qn_info *info = qn_heap_zeroed(heap, 1, sizeof *info);
    if (info == NULL) {
        return NULL;
    }
    size_t length = strlen(type->name);
    memcpy(info->name, type->name, length + 1);
    info->id = qn_hash_text(type->name, length);
    info->size = (uint32_t)type->size;
    if (is.relation || is.sparse) {
        info->member_bit = 1U << store->infos.outsiders.count % QN_MEMBER_BITS;
        bool created = is.relation ? qn_links_create(heap, info) : qn_sparse_create(store, info);
        if (!created) {
            free_info(store, info);
            return NULL;
        }
        store->infos.outsiders.items[store->infos.outsiders.count++] = info;
    } else {
        info->arrays.items = store->directories.no_arrays;
    }
    info->store = store;
    info->about = (qn_component_info){
        .component = {info->id, info->name}, .name = info->name, .type = type, .is = is};
    info->serial = store->infos.serials++;
    info->position = store->infos.count;
    store->infos.items[store->infos.count++] = info;
    assert(qn_store_info(store, info->about.component) == NULL);
    *qn_store_place_of(store, info->id) = info;
    info->revision = ++store->infos.revision;
    qn_info *partner = pair_off_tag(store, info);
    if (partner != NULL) {
        qn_store_refresh_info(store, partner);
    }
    qn_store_refresh_info(store, info);
    return info;
}

void qn_store_forget_info(qn_store *store) {
    qn_info *info = store->infos.items[store->infos.count - 1];
    store->infos.count--;
    // Being the newest, it lies on no other component's way through the index.
    *qn_store_place_of(store, info->id) = no_components[0];
    if (info->member_bit != 0) {
        store->infos.outsiders.count--;
        assert(store->infos.outsiders.items[store->infos.outsiders.count] == info);
    }
    store->infos.revision++;
    qn_info *partner = unpair_off_tag(store, info);
    if (partner != NULL) {
        qn_store_refresh_info(store, partner);
    }
    // Any tables of it stay, empty and out of reach, and still point to it.
    info->observed = UINT32_MAX; // which bars them from every shortcut
    qn_store_refresh_info(store, info);
    qn_places_remove(store, info);
    qn_directory_drop(store, info);
    if (info->first_column == NULL) {
        free_info(store, info);
    } else {
        info->next_forgotten = store->infos.forgotten;
        store->infos.forgotten = info;
    }
}

void qn_store_refresh_info(qn_store *store, qn_info *info) {
    uint32_t traits = info->about.type->traits;
    bool watched = false;
    for (int kind = 0; kind < QN_TRACK_KINDS; kind++) {
        watched |= info->watchers[kind] > 0;
    }
    uint32_t flags = info->observed;
    flags |= (traits & QN_TRAIT_OWNS) != 0 ? QN_FLAG_OWNS : 0;
    flags |= (traits & QN_TRAIT_MOVES) != 0 ? QN_FLAG_MOVES : 0;
    flags |= watched ? QN_FLAG_WATCHED : 0;
    flags |= info->loggers > 0 ? QN_FLAG_LOGGED : 0;
    flags |= info->about.required_count > 0 ? QN_FLAG_REQUIRES : 0;
    flags |= info->sparse != NULL ? QN_FLAG_SPARSE : 0;
    flags |= info->links != NULL ? QN_FLAG_RELATION : 0;
    flags |= info->about.is.symmetric ? QN_FLAG_SYMMETRIC : 0;
    flags |= info->id == QN_ID(IsResource).id ? QN_FLAG_RESOURCE_TAG : 0;
    flags |= info->off_tag != NULL ? QN_FLAG_TOGGLED : 0;
    flags |= info->off_tag_of != NULL ? QN_FLAG_OFF_TAG : 0;
    flags |= store->recording && !info->about.is.transient ? QN_FLAG_RECORDED : 0;
    bool same = ((flags ^ info->flags) & ~(uint32_t)QN_FLAG_RECORDED) == 0;
    info->flags = flags;
    qn_places_update(store, info);
    if (same) {
        return;
    }
    for (const qn_column *column = info->first_column; column != NULL; column = column->next) {
        qn_table_refresh_flags(store->tables.items[column->table]);
    }
}

bool qn_store_each_column(const qn_info *info, const qn_store *store,
                          bool (*visit)(qn_column *column, const qn_rows_in_use *used,
                                        void *context),
                          void *context) {
    if (info->sparse != NULL) {
        return visit(&info->sparse->column, &(qn_rows_in_use){.count = info->sparse->set.count},
                     context);
    }
    if (info->links != NULL) {
        qn_rows_in_use used = qn_links_in_use(info->links);
        return visit(&info->links->data, &used, context);
    }
    for (qn_column *column = info->first_column; column != NULL; column = column->next) {
        qn_rows_in_use used = {.count = store->tables.items[column->table]->count};
        if (!visit(column, &used, context)) {
            return false;
        }
    }
    return true;
}

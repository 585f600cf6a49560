#include "storage/index/places.h"

#include "storage/index/slots.h"

#include <assert.h>

#define HEARD (QN_FLAG_OBSERVED(QN_ON_ADD) | QN_FLAG_OBSERVED(QN_ON_SET))

// How often components are pushed to their other place before the last one goes without.
enum {
    MOST_EVICTIONS = 32
};

static size_t find(const qn_store *store, const qn_info *info) {
    for (int choice = 0; choice < 2; choice++) {
        size_t place = qn_place_of_(info->id, choice);
        if (store->index.placed[place] == info) {
            return place;
        }
    }
    return QN_PLACES_;
}

static qn_place_ describe_place(const qn_info *info) {
    uint64_t key = qn_key_(info->about.component, info->size);
    if (info->sparse == NULL) {
        return (qn_place_){.key = key, .arrays = info->arrays.items};
    }
    // Inlined changes never reach the library, which the stress build needs them to.
    bool inlined = (info->flags & ~HEARD) == QN_FLAG_SPARSE && !QN_STRESS;
    return (qn_place_){.key = inlined ? ~key : 0, .sparse = &info->sparse->set};
}

static uint8_t choose_write(const qn_info *info) {
    uint32_t by_call = QN_FLAG_OWNS | QN_FLAG_REQUIRES | QN_FLAG_KEEPS_OLD | QN_FLAG_RECORDED;
    if ((info->flags & by_call) != 0 || QN_STRESS) {
        return QN_WRITE_BY_CALL_;
    }
    bool stamped = info->watchers[QN_TRACK_CHANGED] > 0;
    if ((info->flags & QN_FLAG_OBSERVED(QN_ON_SET)) != 0) {
        return stamped ? QN_WRITE_BY_CALL_ : QN_WRITE_HEARD_;
    }
    return stamped ? QN_WRITE_NOTED_ : QN_WRITE_PLAIN_;
}

static void put(qn_store *store, size_t place, qn_info *info) {
    assert(place == qn_place_of_(info->id, 0) || place == qn_place_of_(info->id, 1));
    info->head.defaults = info->about.type->defaults;
    store->index.placed[place] = info;
    store->index.places[place] = describe_place(info);
    store->index.writes[place] = choose_write(info);
    store->index.lends[place] = info->lent_widely;
    store->index.claims[place] = (uint32_t)info->claim.signature;
    if (info->sparse != NULL) {
        store->index.claims[place] = ~(uint32_t)info->claim.signature;
        info->sparse->set.heard = (info->flags & HEARD) != 0 ? info : NULL;
    }
}

void qn_places_find_resource(const qn_info *info) {
    if (info->table_count == 0) {
        return;
    }
    char *value = NULL;
    const qn_record_ *record = qn_store_record(info->store, info->resource);
    // Only a table with the tag reports the moves of its rows.
    if (record != NULL && info->columns[record->table] != NULL &&
        (info->store->tables.items[record->table]->flags & QN_FLAG_RESOURCE_TAG) != 0) {
        const qn_column *column = info->columns[record->table];
        value = column->data + (size_t)record->row * column->size;
    }
    info->arrays.items[QN_RESOURCE_ENTRY_] = value;
}

void qn_places_drop_spawn_hints(qn_store *store) {
    for (size_t i = 0; i < QN_SPAWN_HINTS_; i++) {
        store->index.spawns[i] = (qn_spawn_hint_){0};
    }
}

static size_t other_place(const qn_info *info, size_t place) {
    size_t first = qn_place_of_(info->id, 0);
    return place == first ? qn_place_of_(info->id, 1) : first;
}

void qn_places_update(qn_store *store, qn_info *info) {
    if (info->table_count == 0 && info->sparse == NULL) {
        return;
    }
    qn_places_find_resource(info);
    size_t place = find(store, info);
    if (place != QN_PLACES_) {
        put(store, place, info);
        return;
    }
    // This is cuckoo hashing: a component that is pushed out goes to its other place.
    place = qn_place_of_(info->id, 0);
    if (store->index.placed[place] != NULL) {
        place = other_place(info, place);
    }
    for (int i = 0; i < MOST_EVICTIONS; i++) {
        qn_info *evicted = store->index.placed[place];
        put(store, place, info);
        if (evicted == NULL) {
            return;
        }
        info = evicted;
        place = other_place(info, place);
    }
}

void qn_places_remove(qn_store *store, const qn_info *info) {
    size_t place = find(store, info);
    if (place != QN_PLACES_) {
        store->index.placed[place] = NULL;
        store->index.claims[place] = 0;
        store->index.places[place] = (qn_place_){0};
    }
}

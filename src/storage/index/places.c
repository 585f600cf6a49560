#include "storage/index/places.h"

// How often components are pushed to their other place before the last one goes without.
enum {
    MOST_EVICTIONS = 32
};

static size_t find(const qn_store *store, const qn_info *info) {
    for (int choice = 0; choice < 2; choice++) {
        size_t place = qn_place_of_(info->id, choice);
        if (store->placed[place] == info) {
            return place;
        }
    }
    return QN_PLACES_;
}

static void put(qn_store *store, size_t place, qn_info *info) {
    store->placed[place] = info;
    uint64_t key = qn_key_(info->about.component, info->size);
    // Inlined changes never reach the library, which the stress build needs them to.
    bool inlined = info->flags == QN_FLAG_SPARSE && !QN_STRESS;
    store->index.places[place] =
        info->sparse == NULL ? (qn_place_){.key = key, .arrays = info->arrays.items}
                             : (qn_place_){.key = inlined ? ~key : 0, .sparse = &info->sparse->set};
    uint32_t called = QN_FLAG_OWNS | QN_FLAG_REQUIRES | QN_FLAG_OBSERVED(QN_ON_SET);
    store->index.writes[place] = (info->flags & called) != 0 || QN_STRESS ? QN_WRITE_BY_CALL_
                                 : info->watchers[QN_TRACK_CHANGED] > 0   ? QN_WRITE_NOTED_
                                                                          : QN_WRITE_PLAIN_;
    store->index.lends[place] = info->lent_widely;
    store->index.resources[place] =
        info->resource == 0 ? QN_NO_INDEX : qn_entity_slot(info->resource);
}

void qn_places_update(qn_store *store, qn_info *info) {
    if (info->table_count == 0 && info->sparse == NULL) {
        return;
    }
    size_t place = find(store, info);
    if (place != QN_PLACES_) {
        put(store, place, info);
        return;
    }
    place = qn_place_of_(info->id, store->placed[qn_place_of_(info->id, 0)] != NULL);
    for (int i = 0; info != NULL && i < MOST_EVICTIONS; i++) {
        qn_info *evicted = store->placed[place];
        put(store, place, info);
        info = evicted;
        place = info == NULL ? 0 : qn_place_of_(info->id, qn_place_of_(info->id, 0) == place);
    }
}

void qn_places_remove(qn_store *store, const qn_info *info) {
    size_t place = find(store, info);
    if (place != QN_PLACES_) {
        store->placed[place] = NULL;
        store->index.places[place] = (qn_place_){0};
    }
}

#include "world/edit/link_trial.h"

// What the `data` of each of an edit's links points to.
typedef struct trial_data {
    qn_item item;
    void *parked;         // where a new link's value goes back to when it leaves the index
    uint32_t cuts_before; // how many links the edit had cut by then
} trial_data;

static bool is_new(const qn_edit *edit, qn_entity entity) {
    const qn_change *change = qn_edit_find(edit, entity);
    return change != NULL && change->spawns;
}

bool qn_trial_has_touched(const qn_edit *edit, const qn_info *info, uint32_t link) {
    // Every link of a new entity is the edit's, so those need no place in the map.
    return is_new(edit, qn_link_at(info->links, link)->source) ||
           qn_map_get(&edit->touched, qn_pair(info->serial, link)) != QN_NO_INDEX;
}

qn_status qn_trial_fail_touched(const qn_edit *edit, const qn_info *info) {
    return qn_fail(&edit->core->root, QN_ERROR_CONFLICT, "this %s link is given twice", info->name);
}

qn_status qn_trial_cut(qn_edit *edit, qn_info *info, uint32_t link) {
    qn_store *store = &edit->core->store;
    assert(!edit->withdrawn);
    // An order has been checked against the lists as they were, and may name this link.
    if (qn_trial_has_touched(edit, info, link) || edit->orders.count > 0) {
        return qn_trial_fail_touched(edit, info);
    }
    qn_link_cut cut = {info, link, 1};
    if (!qn_push(&store->heap, &edit->cuts, cut)) {
        return qn_fail_memory(&edit->core->root);
    }
    qn_links_lift(store, info, link);
    return QN_OK;
}

static qn_status cut_list(qn_edit *edit, qn_info *info, qn_entity entity, qn_side side) {
    for (uint32_t link; (link = qn_links_first(info->links, entity, side)) != 0;) {
        qn_status status = qn_trial_cut(edit, info, link);
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}

qn_status qn_trial_cut_all(qn_edit *edit, qn_entity entity) {
    const qn_store *store = &edit->core->store;
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        qn_info *info = store->infos.outsiders.items[i];
        if (info->links == NULL) {
            continue;
        }
        if (cut_list(edit, info, entity, QN_SOURCES) != QN_OK ||
            cut_list(edit, info, entity, QN_TARGETS) != QN_OK) {
            return qn_failure(&edit->core->root);
        }
    }
    return QN_OK;
}

qn_status qn_trial_link(qn_edit *edit, qn_info *info, qn_link_change change, const void *data) {
    qn_store *store = &edit->core->store;
    const qn_heap *heap = &store->heap;
    assert(!edit->withdrawn);
    bool mapped = info->about.is.symmetric || !is_new(edit, change.source);
    trial_data *trial = qn_arena_take(heap, &edit->arena, sizeof *trial, sizeof(uint64_t));
    if (trial == NULL || !qn_reserve(heap, &edit->links, (size_t)edit->links.count + 1) ||
        (mapped && !qn_map_reserve(heap, &edit->touched, (size_t)edit->touched.count + 1))) {
        return qn_fail_memory(&edit->core->root);
    }
    *trial = (trial_data){.item.info = info, .cuts_before = edit->cuts.count};
    if (!qn_item_fill(heap, &edit->arena, &trial->item, data)) {
        return qn_fail_memory(&edit->core->root);
    }
    qn_edit_translate(edit, &trial->item);
    if (!change.exists) {
        // The value lies in the index meanwhile, since that moves its values as it grows.
        trial->parked = trial->item.value;
        change.link = qn_links_insert(store, info, change.source, change.target);
        qn_item_store(&trial->item, qn_column_at(&info->links->data, change.link));
        // The space that it takes now stays, so making it again cannot fail.
        change.reserved = true;
    }
    if (mapped) {
        qn_map_put(&edit->touched, qn_pair(info->serial, change.link), edit->links.count);
    }
    edit->any_symmetric |= info->about.is.symmetric;
    change.data = &trial->item;
    edit->links.items[edit->links.count++] = change;
    return QN_OK;
}

// Puts back the cut links from `first` up to `end`, the last first.
static void restore_cuts(qn_edit *edit, uint32_t first, uint32_t end) {
    for (uint32_t i = end; i-- > first;) {
        qn_links_lower(&edit->core->store, edit->cuts.items[i].info, edit->cuts.items[i].link);
    }
}

void qn_trial_withdraw(qn_edit *edit) {
    if (edit->withdrawn) {
        return;
    }
    edit->withdrawn = true;
    // A cut link finds its old place only if all that came after it has been undone.
    uint32_t cuts_left = edit->cuts.count;
    for (uint32_t i = edit->links.count; i-- > 0;) {
        const qn_link_change *change = &edit->links.items[i];
        trial_data *trial = (trial_data *)change->data;
        const qn_info *info = trial->item.info;
        restore_cuts(edit, trial->cuts_before, cuts_left);
        cuts_left = trial->cuts_before;
        if (!change->exists) {
            qn_life_move(info->about.type, trial->parked,
                         qn_column_at(&info->links->data, change->link));
            trial->item.value = trial->parked;
            qn_links_erase(&edit->core->store, info, change->link);
        }
    }
    restore_cuts(edit, 0, cuts_left);
}

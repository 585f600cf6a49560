#include "world/edit/symmetry.h"

#include "world/edit/link_trial.h"

#include <quoin/value.h>

qn_status qn_symmetry_cut(qn_edit *edit, qn_info *info, uint32_t link) {
    const qn_link *ends = qn_link_at(info->links, link);
    uint32_t back = qn_links_find(info, ends->target, ends->source);
    qn_status status = qn_trial_cut(edit, info, link);
    if (status != QN_OK || back == link) {
        return status;
    }
    // Only a link that the edit has made can lack its way back, and that cannot be cut.
    assert(back != 0);
    return qn_trial_cut(edit, info, back);
}

static qn_status part_from_others(qn_edit *edit, qn_info *info, qn_entity entity,
                                  qn_entity partner) {
    // A partner that the edit has given it may be in just one of the lists so far.
    for (int side = QN_TARGETS; side >= QN_SOURCES; side--) {
        uint32_t link = qn_links_first(info->links, entity, (qn_side)side);
        if (link == 0 || link == qn_links_find_in(info, entity, (qn_side)side, partner)) {
            continue;
        }
        if (qn_trial_has_touched(edit, info, link)) {
            return qn_fail(&edit->core->root, QN_ERROR_CONFLICT,
                           "%s is symmetric, and allows an entity only one partner", info->name);
        }
        qn_status status = qn_symmetry_cut(edit, info, link);
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}

qn_status qn_symmetry_make_way(qn_edit *edit, qn_info *info, qn_entity source, qn_entity target) {
    if (info->about.is.many) {
        return QN_OK;
    }
    qn_status status = part_from_others(edit, info, source, target);
    return status != QN_OK ? status : part_from_others(edit, info, target, source);
}

// Where the data of one of the edit's links lies during the trial.
static void *data_of(const qn_link_change *change) {
    if (change->exists) {
        return change->data->value;
    }
    return qn_column_at(&change->data->info->links->data, change->link);
}

static qn_status copy_data(qn_edit *edit, const qn_link_change *to, const qn_link_change *from) {
    const qn_heap *heap = &edit->core->store.heap;
    qn_item copy = {.info = from->data->info};
    const qn_type *type = copy.info->about.type;
    if (qn_value_equal(type, data_of(to), data_of(from))) {
        return QN_OK;
    }
    if (!qn_item_fill(heap, &edit->arena, &copy, data_of(from))) {
        return qn_fail_memory(&edit->core->root);
    }
    qn_life_unmake(heap, type, data_of(to), (qn_birth)to->data->birth);
    to->data->birth = copy.birth;
    qn_item_store(&copy, data_of(to));
    return QN_OK;
}

static qn_status complete_link(qn_edit *edit, uint32_t position) {
    qn_store *store = &edit->core->store;
    const qn_link_change *change = &edit->links.items[position];
    qn_info *info = change->data->info;
    qn_link_change back = {
        .source = change->target, .target = change->source, .exists = change->exists};
    back.link = qn_links_find(info, back.source, back.target);
    uint32_t given = qn_map_get(&edit->touched, qn_pair(info->serial, back.link));
    if (given != QN_NO_INDEX) {
        return given < position ? copy_data(edit, &edit->links.items[given], change) : QN_OK;
    }
    assert(back.exists == (back.link != 0));
    // Growing moves the data, so it comes before that is looked for.
    qn_store_begin_claims(store);
    if (!back.exists && !qn_links_claim(store, info, 1)) {
        return qn_fail_memory(&edit->core->root);
    }
    return qn_trial_link(edit, info, back, info->size > 0 ? data_of(change) : NULL);
}

qn_status qn_symmetry_complete(qn_edit *edit) {
    // The references in what is copied here have been translated already.
    edit->translate = NULL;
    const uint32_t count = edit->links.count;
    for (uint32_t i = 0; i < count; i++) {
        if (!edit->links.items[i].data->info->about.is.symmetric) {
            continue;
        }
        qn_status status = complete_link(edit, i);
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}

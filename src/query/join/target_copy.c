#include "query/join/target_copy.h"

static void copy_slot(qn_target_copy *copy, const qn_links *links, uint32_t slot) {
    // An edit that was cancelled may have left the trail of a slot that never got a record.
    if (slot < copy->targets.count) {
        copy->linked -= copy->targets.items[slot] != 0;
        copy->targets.items[slot] = qn_links_target(links, slot);
        copy->linked += copy->targets.items[slot] != 0;
    }
}

// False if it has missed a change.
static bool read_relinked(qn_target_copy *copy, const qn_links *links) {
    if (!qn_trail_reaches(&links->trail, copy->read)) {
        return false;
    }
    for (uint64_t position = copy->read; position < links->trail.end; position++) {
        copy_slot(copy, links, qn_trail_at(&links->trail, position));
    }
    // The links of a tree that is despawned at once leave no trail, but then too many are left.
    return copy->linked == links->count;
}

void qn_target_copy_update(qn_target_copy *copy, qn_store *store, const qn_info *relation,
                           bool may_start) {
    qn_links *links = relation->links;
    const bool was_whole = copy->is_whole && copy->serial == relation->serial;
    const uint32_t slots = QN_MAX(copy->targets.count, store->index.record_count);
    copy->is_whole = false;
    if ((!was_whole && !may_start) || !qn_reserve_zeroed(&store->heap, &copy->targets, slots) ||
        !qn_trail_renew(&store->heap, &links->trail, links->count / 4)) {
        return;
    }
    copy->targets.count = slots;
    if (!was_whole || !read_relinked(copy, links)) {
        if (!may_start) {
            return;
        }
        for (uint32_t slot = 0; slot < slots; slot++) {
            copy_slot(copy, links, slot);
        }
    }
    assert(copy->linked == links->count);
    copy->is_whole = true;
    copy->serial = relation->serial;
    copy->version = links->version;
    copy->read = links->trail.end;
}

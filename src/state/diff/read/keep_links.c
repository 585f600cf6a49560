#include "state/diff/read/keep_links.h"
#include "state/wire/image.h"

static bool has_data(const qn_link_plan *link) {
    return link->code == QN_CODE_LINK || link->code == QN_CODE_DATA;
}

static size_t data_length(const qn_diff_plan *plan, const qn_link_plan *link) {
    return qn_image_size(&plan->received->schema->parts[link->item].wire,
                         plan->images.data + link->at);
}

bool qn_diff_reserve_links(qn_diff_plan *plan) {
    const qn_world *world = plan->reader->world;
    qn_link_plan *links = plan->links.items;
    size_t added = 0; // to this item so far
    for (size_t i = 0; i < plan->links.count; i++) {
        qn_link_plan *link = &links[i];
        qn_kept_links *kept = qn_received_links(plan->received, link->item);
        if (i > 0 && link[-1].item != link->item) {
            added = 0;
        }
        if (!has_data(link)) {
            continue;
        }
        added += link->code == QN_CODE_LINK;
        size_t numbers = kept->links.count + added + 1;
        if (!qn_vector_reserve_more(world, &kept->links, added) ||
            !qn_id_map_reserve(world, &kept->by_ends, added) ||
            !qn_images_reserve(&kept->data, numbers, added)) {
            return false;
        }
        if (kept->data.varies) {
            link->block = qn_memory_resize(world, NULL, data_length(plan, link));
            if (link->block == NULL) {
                return false;
            }
        }
    }
    return true;
}

static void drop_link(qn_kept_links *kept, uint32_t number) {
    qn_received_link *link = qn_kept_link_at(kept, number);
    qn_id_map_set(&kept->by_ends, qn_pair(link->source, link->target), 0);
    qn_images_drop(&kept->data, number);
    *link = (qn_received_link){.target = kept->free_link};
    kept->free_link = number;
}

// Done each time that half of the list may have been filled anew, it costs each link two steps, and
// keeps the list within twice the most links that ever counted.
static void sweep(const qn_diff_reader *reader, qn_kept_links *kept) {
    for (uint32_t number = 1; number <= kept->links.count; number++) {
        const qn_received_link *link = qn_kept_link_at(kept, number);
        if (link->source != 0 && !qn_kept_link_counts(reader, link)) {
            drop_link(kept, number);
        }
    }
    kept->unswept = 0;
}

static uint32_t add_link(const qn_diff_reader *reader, qn_kept_links *kept, uint64_t ends) {
    if (++kept->unswept > kept->links.count / 2 && kept->free_link == 0) {
        sweep(reader, kept);
    }
    uint32_t number = kept->free_link;
    if (number != 0) {
        kept->free_link = qn_kept_link_at(kept, number)->target;
    } else {
        number = ++kept->links.count;
    }
    qn_id_map_set(&kept->by_ends, ends, number);
    return number;
}

static void keep_link(qn_diff_plan *plan, qn_link_plan *link) {
    qn_diff_reader *reader = plan->reader;
    qn_kept_links *kept = qn_received_links(&reader->received, link->item);
    uint32_t source = qn_touched_at(plan, link->source)->number;
    uint32_t target = qn_touched_at(plan, link->target)->number;
    uint32_t number = qn_id_map_number(&kept->by_ends, qn_pair(source, target));
    if (link->code == QN_CODE_LINK) {
        if (number == 0) {
            number = add_link(reader, kept, qn_pair(source, target));
        }
        uint64_t now = ++reader->clock;
        *qn_kept_link_at(kept, number) = (qn_received_link){source, target, now, now, now};
    }
    if (number == 0) {
        return;
    }
    if (link->code == QN_CODE_UNLINK) {
        drop_link(kept, number);
        return;
    }
    const uint8_t *image = plan->images.data + link->at;
    size_t length = data_length(plan, link);
    if (kept->data.varies) {
        image = memcpy(link->block, image, length);
        link->block = NULL;
    }
    qn_images_install(&kept->data, number, image, length);
}

static void keep_order(const qn_diff_plan *plan, const qn_link_plan *order) {
    qn_diff_reader *reader = plan->reader;
    const qn_kept_links *kept = qn_received_links(&reader->received, order->item);
    bool of_sources = order->code == QN_CODE_SOURCES;
    uint32_t owner = qn_touched_at(plan, order->source)->number;
    for (size_t i = 0; i < order->target; i++) {
        uint32_t index = plan->members.items[order->at + i];
        uint32_t member = qn_touched_at(plan, index)->number;
        uint32_t number = qn_id_map_number(&kept->by_ends, of_sources ? qn_pair(member, owner)
                                                                      : qn_pair(owner, member));
        if (number != 0 && of_sources) {
            qn_kept_link_at(kept, number)->among_sources = ++reader->clock;
        } else if (number != 0) {
            qn_kept_link_at(kept, number)->among_targets = ++reader->clock;
        }
    }
}

void qn_diff_keep_links(qn_diff_plan *plan) {
    qn_link_plan *links = plan->links.items;
    size_t count = plan->links.count;
    for (size_t i = 0; i < count; i++) {
        if (links[i].code < QN_CODE_SOURCES) {
            keep_link(plan, &links[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (links[i].code >= QN_CODE_SOURCES) {
            keep_order(plan, &links[i]);
        }
    }
}

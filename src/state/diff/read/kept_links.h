// A reader's own record of the links of one relation, between its copies. No diff builds on them.
// They are kept so that the reader can make them again in a world that has been set back.
#ifndef QUOIN_STATE_DIFF_READ_KEPT_LINKS_H
#define QUOIN_STATE_DIFF_READ_KEPT_LINKS_H

#include "state/diff/images.h"
#include "state/wire/id_map.h"

// The moments are those of the reader's clock. A link only ever goes last in a list, so the moments
// at which it did give the order.
typedef struct qn_received_link {
    uint32_t source; // numbers of copies; zero in a free link, whose `target` is the next free one
    uint32_t target;
    uint64_t made;
    uint64_t among_sources;
    uint64_t among_targets;
} qn_received_link;

// A departure leaves its links here until the next sweep, so a link counts only if it was made
// after both of its ends arrived.
typedef struct qn_kept_links {
    QN_VECTOR(qn_received_link) links; // numbered from one
    qn_id_map by_ends;                 // to a number
    qn_images data;                    // by number
    uint32_t free_link;
    size_t unswept; // links made since the last sweep
} qn_kept_links;

QN_INLINE qn_received_link *qn_kept_link_at(const qn_kept_links *kept, uint32_t number) {
    return &kept->links.items[number - 1];
}

qn_kept_links qn_kept_links_make(const qn_world *world, const qn_wire *wire);
void qn_kept_links_free(qn_kept_links *kept);

#endif

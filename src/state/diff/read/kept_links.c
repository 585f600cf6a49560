#include "state/diff/read/kept_links.h"

qn_kept_links qn_kept_links_make(const qn_world *world, const qn_wire *wire) {
    return (qn_kept_links){.data = qn_images_make(world, wire)};
}

void qn_kept_links_free(qn_kept_links *kept) {
    const qn_world *world = kept->data.world;
    qn_id_map_free(world, &kept->by_ends);
    qn_images_free(&kept->data);
    qn_vector_free(world, &kept->links);
}

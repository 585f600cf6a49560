#include "state/diff/read/repair.h"
#include "state/wire/image.h"

void qn_diff_reclaim_copies(qn_diff_reader *reader) {
    const qn_origin *origin = NULL;
    for (uint32_t at = 0;
         (origin = qn_origin_next(reader->world, reader->copies.receiver, &at)) != NULL;) {
        qn_copy *copy = qn_copies_find_origin(&reader->copies, origin);
        if (copy != NULL && qn_copy_living(reader, copy) == 0) {
            copy->local = origin->entity;
        }
    }
}

// Each copy's place among the touched is its number.
static bool plan_copies(qn_diff_plan *plan) {
    const qn_diff_reader *reader = plan->reader;
    uint32_t count = reader->copies.count;
    if (!qn_vector_reserve(reader->world, &plan->touched, count) ||
        !qn_id_map_reserve(reader->world, &plan->by_slot, reader->copies.by_slot.count)) {
        return false;
    }
    plan->touched.count = count;
    for (uint32_t number = 1; number < count; number++) {
        const qn_copy *copy = qn_copies_at(&reader->copies, number);
        if (copy->remote != 0) {
            *qn_touched_at(plan, number) = (qn_touched){.copy = *copy,
                                                        .number = number,
                                                        .arrives = true,
                                                        .kept = qn_copy_living(reader, copy) != 0};
            qn_id_map_set(&plan->by_slot, qn_entity_slot(copy->remote), number);
        }
    }
    return true;
}

static bool add_image(qn_diff_plan *plan, uint32_t item, const uint8_t *image) {
    return qn_put(&plan->images, image,
                  qn_image_size(&plan->received->schema->parts[item].wire, image));
}

static bool plan_values(qn_diff_plan *plan, uint32_t item) {
    const qn_images *images = qn_received_images(plan->received, item);
    for (uint32_t number = 0; number < plan->touched.count; number++) {
        const uint8_t *image = qn_images_get(images, number);
        if (image == NULL) {
            continue;
        }
        qn_touched *owner = qn_touched_at(plan, number);
        qn_record_plan record = {.item = item,
                                 .number = number,
                                 .previous = owner->last_record,
                                 .form = QN_FORM_WHOLE,
                                 .image = plan->images.length};
        if (!add_image(plan, item, image) ||
            !qn_vector_push(plan->reader->world, &plan->records, record)) {
            return false;
        }
        owner->last_record = plan->records.count;
    }
    return true;
}

// That a link went last in one of its two lists.
typedef struct link_move {
    uint64_t moment;
    qn_link_code code;
    uint32_t owner; // of the list
    uint32_t member;
} link_move;

typedef QN_VECTOR(link_move) link_moves;

static int by_moment(const void *a, const void *b, void *context) {
    (void)context;
    uint64_t left = ((const link_move *)a)->moment;
    uint64_t right = ((const link_move *)b)->moment;
    return (left > right) - (left < right);
}

static bool plan_link(qn_diff_plan *plan, uint32_t item, uint32_t number, link_moves *moves) {
    const qn_kept_links *kept = qn_received_links(plan->received, item);
    const qn_received_link *link = qn_kept_link_at(kept, number);
    qn_link_plan making = {.code = QN_CODE_LINK,
                           .item = item,
                           .source = link->source,
                           .target = link->target,
                           .at = plan->images.length};
    const qn_world *world = plan->reader->world;
    if (!add_image(plan, item, qn_images_get(&kept->data, number)) ||
        !qn_vector_push(world, &plan->links, making) || !qn_vector_reserve_more(world, moves, 2)) {
        return false;
    }
    qn_vector_append(moves,
                     (link_move){link->among_sources, QN_CODE_SOURCES, link->target, link->source});
    if (plan->received->schema->parts[item].info->is.many) {
        qn_vector_append(
            moves, (link_move){link->among_targets, QN_CODE_TARGETS, link->source, link->target});
    }
    return true;
}

// Making the moves again, oldest first, puts every list in order.
static bool plan_moves(qn_diff_plan *plan, uint32_t item, link_moves *moves) {
    const qn_world *world = plan->reader->world;
    size_t count = moves->count;
    if (count > 1) {
        // The sort's scratch space lies behind the moves.
        if (!qn_vector_reserve_more(world, moves, count)) {
            return false;
        }
        qn_sorter sorter = {
            .size = sizeof(link_move), .compare = by_moment, .scratch = moves->items + count};
        qn_sort(&sorter, moves->items, count);
    }
    for (size_t i = 0; i < count; i++) {
        const link_move *move = &moves->items[i];
        qn_link_plan order = {.code = move->code,
                              .item = item,
                              .source = move->owner,
                              .target = 1,
                              .at = plan->members.count};
        if (!qn_vector_push(world, &plan->members, move->member) ||
            !qn_vector_push(world, &plan->links, order)) {
            return false;
        }
    }
    return true;
}

static bool plan_links(qn_diff_plan *plan, uint32_t item) {
    const qn_kept_links *kept = qn_received_links(plan->received, item);
    link_moves moves = {0};
    for (uint32_t number = 1; number <= kept->links.count; number++) {
        if (qn_kept_link_counts(plan->reader, qn_kept_link_at(kept, number)) &&
            !plan_link(plan, item, number, &moves)) {
            qn_vector_free(plan->reader->world, &moves);
            return false;
        }
    }
    bool done = plan_moves(plan, item, &moves);
    qn_vector_free(plan->reader->world, &moves);
    return done;
}

bool qn_diff_plan_repair(qn_diff_plan *plan) {
    if (!plan_copies(plan) || !qn_buffer_ensure(&plan->images, 0)) {
        return false;
    }
    const qn_schema *schema = plan->received->schema;
    for (uint32_t item = 0; item < schema->count; item++) {
        bool done = schema->parts[item].info->is.relation ? plan_links(plan, item)
                                                          : plan_values(plan, item);
        if (!done) {
            return false;
        }
    }
    return true;
}

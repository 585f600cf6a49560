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
    size_t count = reader->copies.count;
    if (!qn_buffer_cover(&plan->touched, count * sizeof(qn_touched)) ||
        !qn_id_map_reserve(reader->world, &plan->by_slot, reader->copies.by_slot.count)) {
        return false;
    }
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

static bool add_image(qn_diff_plan *plan, uint32_t part, const uint8_t *image) {
    return qn_put(&plan->images, image,
                  qn_image_size(&plan->received->schema->parts[part].wire, image));
}

static bool plan_values(qn_diff_plan *plan, uint32_t part) {
    const qn_images *images = qn_received_images(plan->received, part);
    for (uint32_t number = 0; number < QN_COUNT_IN(&plan->touched, qn_touched); number++) {
        const uint8_t *image = qn_images_get(images, number);
        if (image == NULL) {
            continue;
        }
        qn_touched *owner = qn_touched_at(plan, number);
        qn_record_plan record = {.part = part,
                                 .number = number,
                                 .previous = owner->last_record,
                                 .form = QN_FORM_WHOLE,
                                 .image = plan->images.length};
        if (!add_image(plan, part, image) || !qn_put(&plan->records, &record, sizeof record)) {
            return false;
        }
        owner->last_record = (uint32_t)QN_COUNT_IN(&plan->records, qn_record_plan);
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

static int by_moment(const void *a, const void *b, void *context) {
    (void)context;
    uint64_t left = ((const link_move *)a)->moment;
    uint64_t right = ((const link_move *)b)->moment;
    return (left > right) - (left < right);
}

static bool plan_link(qn_diff_plan *plan, uint32_t part, uint32_t number, qn_buffer *moves) {
    const qn_kept_links *kept = qn_received_links(plan->received, part);
    const qn_received_link *link = qn_kept_link_at(kept, number);
    qn_link_plan making = {.code = QN_CODE_LINK,
                           .part = part,
                           .source = link->source,
                           .target = link->target,
                           .at = plan->images.length};
    link_move both[] = {{link->among_sources, QN_CODE_SOURCES, link->target, link->source},
                        {link->among_targets, QN_CODE_TARGETS, link->source, link->target}};
    bool has_many_targets = plan->received->schema->parts[part].info->is.many;
    return add_image(plan, part, qn_images_get(&kept->data, number)) &&
           qn_put(&plan->links, &making, sizeof making) &&
           qn_put(moves, both, has_many_targets ? sizeof both : sizeof both[0]);
}

// Making the moves again, oldest first, puts every list in order.
static bool plan_moves(qn_diff_plan *plan, uint32_t part, qn_buffer *moves) {
    size_t count = QN_COUNT_IN(moves, link_move);
    if (count > 1) {
        // The sort's scratch space lies behind the moves.
        if (!qn_buffer_reserve(moves, moves->length)) {
            return false;
        }
        qn_sorter sorter = {.size = sizeof(link_move),
                            .compare = by_moment,
                            .scratch = moves->data + moves->length};
        qn_sort(&sorter, moves->data, count);
    }
    for (size_t i = 0; i < count; i++) {
        const link_move *move = &QN_ITEMS_OF(moves, link_move)[i];
        qn_link_plan order = {.code = move->code,
                              .part = part,
                              .source = move->owner,
                              .target = 1,
                              .at = QN_COUNT_IN(&plan->members, uint32_t)};
        if (!qn_put(&plan->members, &move->member, sizeof move->member) ||
            !qn_put(&plan->links, &order, sizeof order)) {
            return false;
        }
    }
    return true;
}

static bool plan_links(qn_diff_plan *plan, uint32_t part) {
    const qn_kept_links *kept = qn_received_links(plan->received, part);
    qn_buffer moves = {.world = plan->reader->world};
    for (uint32_t number = 1; number <= QN_COUNT_IN(&kept->links, qn_received_link); number++) {
        if (qn_kept_link_counts(plan->reader, qn_kept_link_at(kept, number)) &&
            !plan_link(plan, part, number, &moves)) {
            qn_buffer_free(&moves);
            return false;
        }
    }
    bool done = plan_moves(plan, part, &moves);
    qn_buffer_free(&moves);
    return done;
}

bool qn_diff_plan_repair(qn_diff_plan *plan) {
    if (!plan_copies(plan) || !qn_buffer_ensure(&plan->images, 0)) {
        return false;
    }
    const qn_schema *schema = plan->received->schema;
    for (uint32_t part = 0; part < schema->count; part++) {
        bool done = schema->parts[part].info->is.relation ? plan_links(plan, part)
                                                          : plan_values(plan, part);
        if (!done) {
            return false;
        }
    }
    return true;
}

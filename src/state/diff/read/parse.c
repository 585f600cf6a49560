#include "state/diff/read/parse.h"

// A fault makes every later read give zero, so a loop has to ask only once a round.
static bool is_sound(qn_diff_plan *plan) {
    return plan->in.status == QN_OK;
}

static bool starts(const qn_diff_plan *plan) {
    return plan->received == &plan->started;
}

static uint32_t slot_after(qn_diff_plan *plan, int64_t *last, uint64_t gap) {
    *last += gap > UINT64_C(1) << 34 ? INT64_C(1) << 34 : qn_unzigzag(gap);
    if (*last < 0 || *last > UINT32_MAX) {
        qn_input_refuse(&plan->in, "a slot is out of range");
        *last = 0;
    }
    return (uint32_t)*last;
}

static uint32_t take_slot(qn_diff_plan *plan, int64_t *last) {
    return slot_after(plan, last, qn_take_varint(&plan->in, UINT64_MAX));
}

// Gives its place among the touched, or zero after a failure.
static uint32_t add_touched(qn_diff_plan *plan, qn_touched touched) {
    uint32_t index = plan->touched.count;
    if (plan->in.status == QN_OK && qn_vector_push(plan->in.world, &plan->touched, touched) &&
        qn_id_map_put(plan->in.world, &plan->by_slot, qn_entity_slot(touched.copy.remote), index)) {
        return index;
    }
    qn_input_fail(&plan->in);
    return 0;
}

// As that, for an entity that the stream has at this point of the diff.
static uint32_t touch(qn_diff_plan *plan, uint32_t slot) {
    uint32_t index = qn_id_map_number(&plan->by_slot, slot);
    uint32_t number = index == 0 ? qn_copies_in_slot(&plan->reader->copies, slot) : 0;
    if (number != 0) {
        return add_touched(plan, (qn_touched){.copy = *qn_copies_at(&plan->reader->copies, number),
                                              .number = number});
    }
    if (index == 0 || qn_touched_at(plan, index)->leaves) {
        qn_input_refuse(&plan->in, "it names an entity that was never sent, or is gone");
        return 0;
    }
    return index;
}

static void depart(qn_diff_plan *plan, uint32_t slot) {
    uint32_t index = touch(plan, slot);
    if (index != 0) {
        qn_touched_at(plan, index)->leaves = true;
        plan->departures++;
    }
}

// A start begins by dropping everything, and then keeps what it finds again.
static void parse_departures(qn_diff_plan *plan) {
    const qn_diff_reader *reader = plan->reader;
    int64_t last = -1;
    for (uint64_t left = qn_take_varint(&plan->in, starts(plan) ? 0 : reader->copies.by_slot.count);
         left > 0 && is_sound(plan); left--) {
        depart(plan, take_slot(plan, &last));
    }
    for (uint32_t i = 1; starts(plan) && i < reader->copies.count; i++) {
        if (qn_copies_at(&reader->copies, i)->remote != 0) {
            depart(plan, qn_entity_slot(qn_copies_at(&reader->copies, i)->remote));
        }
    }
}

static void arrive(qn_diff_plan *plan, qn_copy copy) {
    const qn_diff_reader *reader = plan->reader;
    uint32_t slot = qn_entity_slot(copy.remote);
    if (qn_diff_find(plan, slot) != NULL || copy.life == 0 || copy.remote == slot) {
        qn_input_refuse(&plan->in, "a new entity has a slot that is in use, or no identity");
        return;
    }
    qn_touched *old = qn_touched_at(plan, qn_id_map_number(&plan->by_slot, slot));
    if (starts(plan) && old->copy.remote == copy.remote && old->copy.life == copy.life &&
        qn_copy_living(reader, &old->copy) != 0) {
        *old = (qn_touched){old->copy, old->number, .arrives = true, .kept = true};
        plan->departures--;
        return;
    }
    size_t spare = reader->copies.free_numbers.count;
    size_t number = plan->arrivals < spare
                        ? reader->copies.free_numbers.items[spare - 1 - plan->arrivals]
                        : reader->copies.count + plan->arrivals - spare;
    plan->arrivals++;
    add_touched(plan, (qn_touched){copy, (uint32_t)number, .arrives = true});
}

static void parse_arrivals(qn_diff_plan *plan) {
    const qn_diff_reader *reader = plan->reader;
    uint64_t count = qn_take_varint(&plan->in, UINT32_MAX);
    if (is_sound(plan) &&
        count + reader->copies.by_slot.count - plan->departures > reader->limits.max_entities) {
        plan->in.status = qn_fail(reader->world, QN_ERROR_LIMIT,
                                  "the diff would bring the stream above the limit of %zu entities",
                                  reader->limits.max_entities);
    }
    for (int64_t last = -1; count > 0 && is_sound(plan); count--) {
        uint32_t slot = take_slot(plan, &last);
        uint32_t generation = (uint32_t)qn_take_varint(&plan->in, UINT32_MAX);
        uint32_t stay = (uint32_t)qn_take_varint(&plan->in, UINT32_MAX);
        arrive(plan, (qn_copy){.remote = qn_pair(generation, slot), .life = stay});
    }
}

static void take_image(qn_diff_plan *plan, uint32_t item, const uint8_t *before, unsigned form) {
    if (plan->in.status == QN_OK) {
        plan->in.status = qn_image_read(&plan->received->schema->parts[item].wire, before,
                                        before != NULL ? &(uint8_t){(uint8_t)form} : NULL,
                                        &plan->in.left, &plan->images);
    }
}

static void parse_record(qn_diff_plan *plan, uint32_t item, uint32_t slot, unsigned form) {
    bool resource = plan->received->schema->parts[item].resource;
    uint32_t index = resource ? 0 : touch(plan, slot);
    if (!is_sound(plan)) {
        return;
    }
    qn_touched *owner = qn_touched_at(plan, index);
    const uint8_t *before = qn_images_get(qn_received_images(plan->received, item), owner->number);
    if (owner->last_record != 0 && plan->records.items[owner->last_record - 1].item == item) {
        qn_input_refuse(&plan->in, "it gives a value twice");
    } else if ((before == NULL) != (form == QN_FORM_WHOLE)) {
        qn_input_refuse(&plan->in, before == NULL ? "it changes a value that was never sent"
                                                  : "it adds a value that was sent before");
    }
    qn_record_plan record = {item, owner->number, owner->last_record, form, plan->images.length,
                             0,    NULL};
    if (form != QN_FORM_REMOVED) {
        take_image(plan, item, before, form);
    }
    record.length = plan->images.length - record.image;
    if (!qn_vector_push(plan->in.world, &plan->records, record)) {
        qn_input_fail(&plan->in);
        return;
    }
    owner->last_record = plan->records.count;
}

static void parse_values(qn_diff_plan *plan, uint32_t item) {
    unsigned form = QN_FORM_WHOLE;
    int64_t last = -1;
    while (is_sound(plan)) {
        uint64_t code = qn_take_varint(&plan->in, UINT64_MAX);
        if (code == QN_CODE_END) {
            return;
        }
        if (code == QN_CODE_RUN) {
            for (int left = qn_take_byte(&plan->in); left > 0 && is_sound(plan); left--) {
                parse_record(plan, item, slot_after(plan, &last, qn_zigzag(1)), form);
            }
        } else if (code < QN_CODE_RECORD) {
            form = code == QN_CODE_WHOLE ? QN_FORM_WHOLE : QN_FORM_REMOVED;
        } else {
            code -= QN_CODE_RECORD;
            form = (code & 1) != 0 ? qn_take_byte(&plan->in) : form;
            parse_record(plan, item, slot_after(plan, &last, code >> 1), form);
        }
    }
}

// Reads the members of an order into the plan's, and leaves their number in its `target`.
static void parse_members(qn_diff_plan *plan, qn_link_plan *order, int64_t *last) {
    order->target = (uint32_t)qn_take_varint(&plan->in, UINT32_MAX);
    order->at = plan->members.count;
    for (uint32_t i = 0; i < order->target; i++) {
        uint32_t member = touch(plan, take_slot(plan, last));
        if (!is_sound(plan)) {
            return;
        }
        if (!qn_vector_push(plan->in.world, &plan->members, member)) {
            qn_input_fail(&plan->in);
            return;
        }
    }
}

static void parse_links(qn_diff_plan *plan, uint32_t item) {
    int64_t last = -1;
    while (is_sound(plan)) {
        uint64_t code = qn_take_varint(&plan->in, QN_CODE_TARGETS);
        if (code == QN_CODE_END) {
            return;
        }
        qn_link_plan link = {.code = (qn_link_code)code,
                             .item = item,
                             .source = touch(plan, take_slot(plan, &last)),
                             .at = plan->images.length};
        if (code < QN_CODE_SOURCES) {
            link.target = touch(plan, take_slot(plan, &last));
        } else {
            parse_members(plan, &link, &last);
        }
        if (code == QN_CODE_LINK || code == QN_CODE_DATA) {
            take_image(plan, item, NULL, QN_FORM_WHOLE);
        }
        if (is_sound(plan) && !qn_vector_push(plan->in.world, &plan->links, link)) {
            qn_input_fail(&plan->in);
        }
    }
}

bool qn_diff_parse(qn_diff_plan *plan) {
    const qn_schema *schema = plan->received->schema;
    if (!qn_vector_push(plan->in.world, &plan->touched, (qn_touched){0}) ||
        !qn_buffer_ensure(&plan->images, 0)) {
        return qn_input_fail(&plan->in);
    }
    parse_departures(plan);
    parse_arrivals(plan);
    for (uint64_t next = 0; is_sound(plan) && plan->in.left.length > 0;) {
        uint64_t item = qn_take_varint(&plan->in, UINT32_MAX);
        if (item < next || item >= schema->count) {
            return qn_input_refuse(&plan->in, "a section is out of order, or of no component");
        }
        if (schema->parts[item].info->is.relation) {
            parse_links(plan, (uint32_t)item);
        } else {
            parse_values(plan, (uint32_t)item);
        }
        next = item + 1;
    }
    return is_sound(plan);
}

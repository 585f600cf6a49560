#include "state/diff/write/links.h"

#include "state/diff/write/section.h"
#include "state/wire/image.h"

static uint64_t key_of(qn_entity source, qn_entity target) {
    return qn_pair(qn_entity_slot(source), qn_entity_slot(target));
}

static qn_sent_link *link_at(const qn_sent_item *sent, uint32_t number) {
    return &sent->links.items[number - 1];
}

static void put_ends(qn_diff_writer *writer, size_t item, qn_link_code code, qn_entity source,
                     qn_entity target) {
    qn_diff_enter_section(writer, item);
    qn_put_byte(&writer->out, code);
    qn_diff_put_slot(writer, source);
    qn_diff_put_slot(writer, target);
}

// Writes the link with its data, unless the receiver has just that.
static bool put_data(qn_diff_writer *writer, size_t item, uint32_t number, const void *data) {
    qn_sent_item *sent = qn_sent_item_of(writer, item);
    const qn_wire *wire = &writer->schema->parts[item].wire;
    const uint8_t *before = qn_images_get(&sent->images, number);
    if (!qn_diff_capture(writer, item, data)) {
        return false;
    }
    if (before != NULL && qn_images_equal(wire, before, writer->image.data)) {
        return true;
    }
    const qn_sent_link *link = link_at(sent, number);
    put_ends(writer, item, before == NULL ? QN_CODE_LINK : QN_CODE_DATA, link->source,
             link->target);
    qn_image_write(wire, NULL, writer->image.data, &writer->out);
    return !writer->out.failed && qn_images_put(&sent->images, number, &writer->image);
}

static bool write_unlink(qn_diff_writer *writer, size_t item, qn_entity source, qn_entity target) {
    qn_sent_item *sent = qn_sent_item_of(writer, item);
    uint32_t number = qn_id_map_number(&sent->by_ends, key_of(source, target));
    if (number == 0) {
        return true;
    }
    // The links of an entity that is gone go without saying.
    qn_sent_link *link = link_at(sent, number);
    if (link->source == qn_selection_id(writer->selection, source) &&
        link->target == qn_selection_id(writer->selection, target)) {
        put_ends(writer, item, QN_CODE_UNLINK, source, target);
    }
    qn_id_map_set(&sent->by_ends, key_of(source, target), 0);
    qn_images_drop(&sent->images, number);
    link->source = sent->free_link;
    sent->free_link = number;
    return !writer->out.failed;
}

bool qn_diff_write_link(size_t item, qn_entity source, qn_entity target, const void *data,
                        void *context) {
    qn_diff_writer *writer = context;
    if (data == NULL) {
        return write_unlink(writer, item, source, target);
    }
    qn_sent_item *sent = qn_sent_item_of(writer, item);
    uint32_t number = sent->free_link;
    if (number != 0) {
        sent->free_link = (uint32_t)link_at(sent, number)->source;
    } else if (qn_vector_push(writer->world, &sent->links, (qn_sent_link){0})) {
        number = sent->links.count;
    } else {
        return false;
    }
    writer->rank++;
    *link_at(sent, number) = (qn_sent_link){qn_selection_id(writer->selection, source),
                                            qn_selection_id(writer->selection, target),
                                            {writer->rank, writer->rank}};
    return qn_id_map_put(writer->world, &sent->by_ends, key_of(source, target), number) &&
           put_data(writer, item, number, data);
}

static bool put_order(qn_diff_writer *writer, size_t item, qn_entity entity, bool of_sources) {
    size_t count = writer->moved.count;
    if (count > 0) {
        qn_diff_enter_section(writer, item);
        qn_put_byte(&writer->out, of_sources ? QN_CODE_SOURCES : QN_CODE_TARGETS);
        qn_diff_put_slot(writer, entity);
        qn_put_varint(&writer->out, count);
    }
    for (size_t i = 0; i < count; i++) {
        qn_diff_put_slot(writer, writer->moved.items[i]);
    }
    return !writer->out.failed;
}

// The list is sent from the first link that is out of order. After a restart, a receiver may have
// kept the links in any order, so that is the second.
bool qn_diff_write_list(size_t item, qn_entity entity, bool of_sources, void *context) {
    qn_diff_writer *writer = context;
    const qn_schema_part *about = &writer->schema->parts[item];
    const qn_sent_item *sent = qn_sent_item_of(writer, item);
    bool restarts = writer->starts && writer->has_written;
    uint64_t rank = 0;
    writer->moved.count = 0;
    qn_walk other =
        (of_sources ? qn_sources_id : qn_targets_id)(writer->world, entity, about->info->component);
    while (qn_walk_next(&other)) {
        uint32_t number =
            qn_id_map_number(&sent->by_ends, of_sources ? key_of(other.entity, entity)
                                                        : key_of(entity, other.entity));
        if (number == 0) {
            continue;
        }
        if (!of_sources && about->wire.count > 0 && !put_data(writer, item, number, other.data)) {
            return false;
        }
        uint64_t *its = &link_at(sent, number)->ranks[of_sources];
        if (*its < rank || (restarts && rank != 0)) {
            *its = ++writer->rank;
            if (!qn_vector_push(writer->world, &writer->moved, other.entity)) {
                return false;
            }
        }
        rank = *its;
    }
    return put_order(writer, item, entity, of_sources);
}

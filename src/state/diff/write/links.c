#include "state/diff/write/links.h"

#include "state/diff/write/section.h"
#include "state/wire/image.h"

typedef struct sent_link {
    uint64_t source; // their ids; in a free one, the number of the next
    uint64_t target;
    uint64_t ranks[2]; // by whether the list is one of sources
} sent_link;

static uint64_t key_of(qn_entity source, qn_entity target) {
    return qn_pair(qn_entity_slot(source), qn_entity_slot(target));
}

static sent_link *link_at(const qn_sent_part *sent, uint32_t number) {
    return &QN_ITEMS_OF(&sent->links, sent_link)[number - 1];
}

static void put_ends(qn_diff_writer *writer, size_t part, qn_link_code code, qn_entity source,
                     qn_entity target) {
    qn_diff_enter_section(writer, part);
    qn_put_byte(&writer->out, code);
    qn_diff_put_slot(writer, source);
    qn_diff_put_slot(writer, target);
}

// Writes the link with its data, unless the receiver has just that.
static bool put_data(qn_diff_writer *writer, size_t part, uint32_t number, const void *data) {
    qn_sent_part *sent = qn_sent_part_of(writer, part);
    const qn_wire *wire = &writer->schema->parts[part].wire;
    const uint8_t *before = qn_images_get(&sent->images, number);
    if (!qn_diff_capture(writer, part, data)) {
        return false;
    }
    if (before != NULL && qn_images_equal(wire, before, writer->image.data)) {
        return true;
    }
    const sent_link *link = link_at(sent, number);
    put_ends(writer, part, before == NULL ? QN_CODE_LINK : QN_CODE_DATA, link->source,
             link->target);
    qn_image_write(wire, NULL, writer->image.data, &writer->out);
    return !writer->out.failed && qn_images_put(&sent->images, number, &writer->image);
}

static bool write_unlink(qn_diff_writer *writer, size_t part, qn_entity source, qn_entity target) {
    qn_sent_part *sent = qn_sent_part_of(writer, part);
    uint32_t number = qn_wire_recall(&sent->by_ends, key_of(source, target));
    if (number == 0) {
        return true;
    }
    // The links of an entity that is gone go without saying.
    sent_link *link = link_at(sent, number);
    if (link->source == qn_selection_id(writer->selection, source) &&
        link->target == qn_selection_id(writer->selection, target)) {
        put_ends(writer, part, QN_CODE_UNLINK, source, target);
    }
    qn_id_map_set(&sent->by_ends, key_of(source, target), 0);
    qn_images_drop(&sent->images, number);
    link->source = sent->free_link;
    sent->free_link = number;
    return !writer->out.failed;
}

bool qn_diff_write_link(size_t part, qn_entity source, qn_entity target, const void *data,
                        void *context) {
    qn_diff_writer *writer = context;
    if (data == NULL) {
        return write_unlink(writer, part, source, target);
    }
    qn_sent_part *sent = qn_sent_part_of(writer, part);
    uint32_t number = sent->free_link;
    if (number != 0) {
        sent->free_link = (uint32_t)link_at(sent, number)->source;
    } else if (qn_buffer_add(&sent->links, sizeof(sent_link)) != NULL) {
        number = (uint32_t)QN_COUNT_IN(&sent->links, sent_link);
    } else {
        return false;
    }
    writer->rank++;
    *link_at(sent, number) = (sent_link){qn_selection_id(writer->selection, source),
                                         qn_selection_id(writer->selection, target),
                                         {writer->rank, writer->rank}};
    return qn_wire_remember(writer->world, &sent->by_ends, key_of(source, target), number) &&
           put_data(writer, part, number, data);
}

static bool put_order(qn_diff_writer *writer, size_t part, qn_entity entity, bool of_sources) {
    size_t count = QN_COUNT_IN(&writer->scratch, qn_entity);
    if (count > 0) {
        qn_diff_enter_section(writer, part);
        qn_put_byte(&writer->out, of_sources ? QN_CODE_SOURCES : QN_CODE_TARGETS);
        qn_diff_put_slot(writer, entity);
        qn_put_varint(&writer->out, count);
    }
    for (size_t i = 0; i < count; i++) {
        qn_diff_put_slot(writer, QN_ITEMS_OF(&writer->scratch, qn_entity)[i]);
    }
    return !writer->out.failed && !writer->scratch.failed;
}

// The list is sent from the first link that is out of order. After a restart, a receiver may have
// kept the links in any order, so that is the second.
bool qn_diff_write_list(size_t part, qn_entity entity, bool of_sources, void *context) {
    qn_diff_writer *writer = context;
    const qn_schema_part *about = &writer->schema->parts[part];
    const qn_sent_part *sent = qn_sent_part_of(writer, part);
    bool restarts = writer->starts && writer->has_written;
    uint64_t rank = 0;
    writer->scratch.length = 0;
    qn_walk other =
        (of_sources ? qn_sources_id : qn_targets_id)(writer->world, entity, about->info->component);
    while (qn_walk_next(&other)) {
        uint32_t number = qn_wire_recall(&sent->by_ends, of_sources ? key_of(other.entity, entity)
                                                                    : key_of(entity, other.entity));
        if (number == 0) {
            continue;
        }
        if (!of_sources && about->wire.count > 0 && !put_data(writer, part, number, other.data)) {
            return false;
        }
        uint64_t *its = &link_at(sent, number)->ranks[of_sources];
        if (*its < rank || (restarts && rank != 0)) {
            *its = ++writer->rank;
            qn_put(&writer->scratch, &other.entity, sizeof other.entity);
        }
        rank = *its;
    }
    return put_order(writer, part, entity, of_sources);
}

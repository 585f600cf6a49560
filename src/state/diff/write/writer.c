// A writer's life, and the frame of a diff.
#include "sdk/shard.h"
#include "state/diff/write/links.h"
#include "state/diff/write/section.h"
#include "state/diff/write/values.h"

qn_diff_writer *qn_diff_writer_create(qn_world *world, const qn_selection_desc *desc) {
    if (qn_need_whole(world, "write diffs") != QN_OK) {
        return NULL;
    }
    qn_selection *selection = qn_selection_create(world, desc);
    qn_diff_writer *writer =
        selection == NULL ? NULL : qn_memory_resize(world, NULL, sizeof *writer);
    if (writer == NULL) {
        qn_selection_destroy(selection);
        return NULL;
    }
    *writer = (qn_diff_writer){.world = world,
                               .selection = selection,
                               .out.world = world,
                               .image.world = world,
                               .delta.world = world};
    return writer;
}

static void forget_all(qn_diff_writer *writer) {
    for (size_t i = 0; i < writer->items.count; i++) {
        qn_sent_item *item = qn_sent_item_of(writer, i);
        qn_images_free(&item->images);
        qn_vector_free(writer->world, &item->links);
        qn_id_map_free(writer->world, &item->by_ends);
    }
    qn_vector_free(writer->world, &writer->items);
    qn_buffer_free(&writer->out);
    qn_buffer_free(&writer->image);
    qn_buffer_free(&writer->delta);
    qn_vector_free(writer->world, &writer->moved);
}

void qn_diff_writer_destroy(qn_diff_writer *writer) {
    if (writer == NULL) {
        return;
    }
    // The selection goes last, as it keeps the memory of a world that has been destroyed.
    qn_selection *selection = writer->selection;
    forget_all(writer);
    qn_memory_free(writer->world, writer);
    qn_selection_destroy(selection);
}

void qn_diff_restart(qn_diff_writer *writer) {
    if (writer != NULL) {
        writer->restart = true;
    }
}

static bool start(qn_diff_writer *writer) {
    forget_all(writer);
    writer->starts = true;
    writer->restart = false;
    for (size_t i = 0; i < writer->schema->count; i++) {
        qn_sent_item item = {.images =
                                 qn_images_make(writer->world, &writer->schema->parts[i].wire)};
        if (!qn_vector_push(writer->world, &writer->items, item)) {
            return false;
        }
    }
    return true;
}

static void write_turnover(qn_diff_writer *writer, const qn_turnover *turnover) {
    writer->has_turnover = turnover->left_count + turnover->entered_count > 0;
    writer->section = (qn_section){.item = SIZE_MAX, .slot = -1};
    qn_put_varint(&writer->out, turnover->left_count);
    for (size_t i = 0; i < turnover->left_count; i++) {
        qn_diff_put_slot(writer, turnover->left[i]);
    }
    writer->section.slot = -1;
    qn_put_varint(&writer->out, turnover->entered_count);
    for (size_t i = 0; i < turnover->entered_count; i++) {
        qn_entity entity = turnover->entered[i];
        qn_diff_put_slot(writer, entity);
        qn_put_varint(&writer->out, qn_entity_generation(entity));
        qn_put_varint(&writer->out, qn_selection_id(writer->selection, entity) >> 32);
    }
}

static bool begin(const qn_schema *schema, const qn_turnover *turnover, bool afresh,
                  void *context) {
    qn_diff_writer *writer = context;
    writer->schema = schema;
    if (afresh && !start(writer)) {
        return false;
    }
    for (size_t i = 0; i < schema->count; i++) {
        const qn_schema_part *about = &schema->parts[i];
        qn_sent_item *item = qn_sent_item_of(writer, i);
        item->words = qn_diff_count_words(&about->wire);
        if (about->resource || about->info->is.relation) {
            continue; // their images are not kept by slot
        }
        for (size_t j = 0; j < turnover->left_count; j++) {
            qn_images_drop(&item->images, qn_entity_slot(turnover->left[j]));
        }
    }
    // A failure sticks to a buffer, but not to the writer.
    writer->out.failed = false;
    writer->image.failed = false;
    writer->out.length = 0;
    qn_buffer_add(&writer->out, QN_DIFF_HEADER); // it is filled in last
    qn_put(&writer->out, schema->encoded.data, writer->starts ? schema->encoded.length : 0);
    write_turnover(writer, turnover);
    return !writer->out.failed;
}

static qn_status seal(qn_diff_writer *writer) {
    qn_buffer *out = &writer->out;
    qn_put(out, &(uint8_t){QN_CODE_END}, writer->section.item != SIZE_MAX);
    if (qn_buffer_add(out, QN_DIFF_TRAILER) == NULL) {
        return QN_ERROR_MEMORY;
    }
    if (out->length > UINT32_MAX) {
        return qn_fail(writer->world, QN_ERROR_LIMIT, "a diff must be smaller than 4 GiB");
    }
    memcpy(out->data, QN_DIFF_MAGIC, QN_DIFF_AT_VERSION);
    out->data[QN_DIFF_AT_VERSION] = QN_DIFF_VERSION;
    out->data[QN_DIFF_AT_FLAGS] = writer->starts ? QN_DIFF_STARTS : 0;
    qn_copy_number(out->data + QN_DIFF_AT_LENGTH, &(uint32_t){(uint32_t)out->length}, 4);
    qn_copy_number(out->data + QN_DIFF_AT_SEQUENCE, &writer->sequence, 4);
    qn_copy_number(out->data + QN_DIFF_AT_PREVIOUS, &writer->checksum, 4);
    writer->checksum = qn_diff_checksum(out->data, out->length - QN_DIFF_TRAILER);
    qn_copy_number(out->data + out->length - QN_DIFF_TRAILER, &writer->checksum, 4);
    writer->sequence++;
    writer->starts = false;
    writer->has_written = true;
    return QN_OK;
}

qn_status qn_diff_write(qn_diff_writer *writer, qn_bytes *diff) {
    *diff = (qn_bytes){(const uint8_t *)"", 0};
    if (writer == NULL) {
        return QN_ERROR_INVALID;
    }
    qn_selection_visitor visitor = {begin, qn_diff_write_values, qn_diff_write_link,
                                    qn_diff_write_list, writer};
    qn_status status = qn_selection_poll(writer->selection, writer->restart, &visitor);
    // A restart says something even if it is empty: that all is gone.
    if (status != QN_OK || !(writer->has_turnover || writer->section.item != SIZE_MAX ||
                             (writer->starts && writer->has_written))) {
        return status;
    }
    status = seal(writer);
    writer->restart = status != QN_OK;
    if (status == QN_OK) {
        *diff = (qn_bytes){writer->out.data, writer->out.length};
    }
    return status;
}

// A reader's life, the frame of a diff, and taking over a plan.
#include "sdk/shard.h"
#include "state/diff/read/edit.h"
#include "state/diff/read/keep_links.h"
#include "state/diff/read/parse.h"
#include "state/diff/read/repair.h"
#include "state/diff/read/stream.h"

#include <assert.h>
#include <inttypes.h>

enum {
    DEFAULT_MAX_BYTES = 256 << 20,
    DEFAULT_MAX_ENTITIES = 1 << 24,
    SHORTEST_DIFF = QN_DIFF_HEADER + QN_DIFF_TRAILER,
};

qn_diff_reader *qn_diff_reader_create(qn_world *world, const qn_diff_reader_desc *desc) {
    if (qn_need_whole(world, "read diffs") != QN_OK) {
        return NULL;
    }
    qn_diff_reader *reader = qn_memory_resize(world, NULL, sizeof *reader);
    if (reader == NULL) {
        return NULL;
    }
    qn_world_retain(world);
    *reader = (qn_diff_reader){.world = world,
                               .limits = {DEFAULT_MAX_BYTES, DEFAULT_MAX_ENTITIES},
                               .setbacks = qn_setback_count(world),
                               .copies.record_size = sizeof(qn_diff_copy)};
    if (desc != NULL && desc->max_bytes != 0) {
        reader->limits.max_bytes = desc->max_bytes;
    }
    if (desc != NULL && desc->max_entities != 0) {
        reader->limits.max_entities = desc->max_entities;
    }
    if (qn_copies_reserve(world, &reader->copies, 0)) {
        reader->copies.receiver = qn_receiver_add(world, QN_RECEIVER_DIFF_READER);
    }
    if (reader->copies.receiver == 0) {
        qn_diff_reader_destroy(reader);
        return NULL;
    }
    return reader;
}

static void free_received(const qn_world *world, qn_received *received) {
    for (size_t i = 0; i < received->images.count; i++) {
        qn_images_free(qn_received_images(received, i));
    }
    for (size_t i = 0; i < received->links.count; i++) {
        qn_kept_links_free(qn_received_links(received, i));
    }
    qn_vector_free(world, &received->images);
    qn_vector_free(world, &received->links);
    qn_schema_destroy(world, received->schema);
    received->schema = NULL;
}

void qn_diff_reader_destroy(qn_diff_reader *reader) {
    if (reader == NULL) {
        return;
    }
    reader->destroyed = true;
    if (reader->uses == 0) {
        const qn_world *world = reader->world;
        free_received(world, &reader->received);
        qn_copies_free(world, &reader->copies);
        qn_memory_free(world, reader);
        qn_world_release(world);
    }
}

qn_entity qn_diff_entity(const qn_diff_reader *reader, qn_entity remote) {
    if (reader == NULL) {
        return 0;
    }
    const qn_copy *copy = qn_copies_find(&reader->copies, remote);
    return copy != NULL ? qn_copy_living(reader, copy) : 0;
}

static bool has_magic(qn_bytes bytes) {
    size_t length = bytes.length < QN_DIFF_AT_VERSION ? bytes.length : QN_DIFF_AT_VERSION;
    return memcmp(bytes.data, QN_DIFF_MAGIC, length) == 0;
}

size_t qn_diff_length(qn_bytes bytes) {
    if (bytes.length < QN_DIFF_HEADER) {
        return 0;
    }
    size_t length = qn_load_u32(bytes.data + QN_DIFF_AT_LENGTH);
    return has_magic(bytes) && length >= SHORTEST_DIFF ? length : bytes.length;
}

static qn_status check_frame(const qn_diff_reader *reader, qn_bytes diff) {
    const qn_world *world = reader->world;
    if (diff.data == NULL || !has_magic(diff)) {
        return qn_fail(world, QN_ERROR_INVALID, "this is not a diff");
    }
    if (diff.length > QN_DIFF_AT_VERSION && diff.data[QN_DIFF_AT_VERSION] != QN_DIFF_VERSION) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "the diff has version %d of the format, and this Quoin reads version %d",
                       diff.data[QN_DIFF_AT_VERSION], QN_DIFF_VERSION);
    }
    size_t length = qn_diff_length(diff);
    if (length > reader->limits.max_bytes) {
        return qn_fail(world, QN_ERROR_LIMIT, "the diff has %zu bytes, above the limit of %zu",
                       length, reader->limits.max_bytes);
    }
    if (diff.length < SHORTEST_DIFF || diff.length < length) {
        return qn_fail(world, QN_ERROR_INVALID, "the diff is truncated, after %zu bytes",
                       diff.length);
    }
    if (diff.length > length) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "the diff has %zu bytes, but %zu were given; apply one at a time", length,
                       diff.length);
    }
    length -= QN_DIFF_TRAILER;
    if (qn_diff_checksum(diff.data, length) != qn_load_u32(diff.data + length) ||
        diff.data[QN_DIFF_AT_FLAGS] > QN_DIFF_STARTS) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "the diff is damaged: its checksum or flags are wrong");
    }
    return QN_OK;
}

// A start holds the whole state, so it may follow a gap.
static qn_status check_sequence(const qn_diff_reader *reader, qn_bytes diff) {
    uint32_t sequence = qn_load_u32(diff.data + QN_DIFF_AT_SEQUENCE);
    bool starts = diff.data[QN_DIFF_AT_FLAGS] == QN_DIFF_STARTS;
    if (reader->received.schema == NULL) {
        return starts ? QN_OK
                      : qn_fail(reader->world, QN_ERROR_STATE,
                                "diff %" PRIu32 " is out of sequence: the stream has not started",
                                sequence);
    }
    if (sequence - reader->sequence > (starts ? (uint32_t)INT32_MAX : 0)) {
        return qn_fail(reader->world, QN_ERROR_STATE,
                       "diff %" PRIu32 " is out of sequence: %" PRIu32 " is next", sequence,
                       reader->sequence);
    }
    if (sequence == reader->sequence &&
        qn_load_u32(diff.data + QN_DIFF_AT_PREVIOUS) != reader->checksum) {
        return qn_fail(reader->world, QN_ERROR_STATE, "diff %" PRIu32 " belongs to another stream",
                       sequence);
    }
    return QN_OK;
}

static bool start(qn_diff_plan *plan) {
    qn_world *world = plan->reader->world;
    const qn_schema *schema = qn_schema_decode(world, &plan->in.left);
    plan->started.schema = schema;
    plan->received = &plan->started;
    if (schema == NULL || !qn_vector_reserve(world, &plan->started.images, schema->count) ||
        !qn_vector_reserve(world, &plan->started.links, schema->count)) {
        return false;
    }
    for (size_t i = 0; i < schema->count; i++) {
        const qn_wire *wire = &schema->parts[i].wire;
        qn_vector_append(&plan->started.images, qn_images_make(world, wire));
        qn_vector_append(&plan->started.links, qn_kept_links_make(world, wire));
    }
    return true;
}

static bool follow_components(qn_diff_reader *reader) {
    const qn_schema *old = reader->received.schema;
    if (old->revision == qn_component_revision(reader->world)) {
        return true;
    }
    qn_bytes encoded = old->encoded;
    const qn_schema *schema = qn_schema_decode(reader->world, &encoded);
    if (schema != NULL) {
        qn_schema_destroy(reader->world, old);
        reader->received.schema = schema;
    }
    return schema != NULL;
}

static bool reserve_images(qn_diff_plan *plan) {
    size_t owners = plan->reader->copies.count + plan->arrivals;
    qn_record_plan *records = plan->records.items;
    size_t added = 0; // to this item so far
    for (size_t i = 0; i < plan->records.count; i++) {
        qn_record_plan *record = &records[i];
        qn_images *images = qn_received_images(plan->received, record->item);
        if (i > 0 && records[i - 1].item != record->item) {
            added = 0;
        }
        added += record->form == QN_FORM_WHOLE;
        if (!qn_images_reserve(images, owners, added)) {
            return false;
        }
        if (images->varies && record->form != QN_FORM_REMOVED) {
            record->block = qn_memory_resize(plan->reader->world, NULL, record->length);
            if (record->block == NULL) {
                return false;
            }
        }
    }
    return true;
}

// After this, taking the plan over cannot fail.
static bool reserve(qn_diff_plan *plan) {
    qn_diff_reader *reader = plan->reader;
    return qn_copies_reserve(reader->world, &reader->copies, plan->arrivals) &&
           qn_id_map_reserve(reader->world, &reader->copies.by_slot, plan->arrivals) &&
           reserve_images(plan) && qn_diff_reserve_links(plan);
}

static void take_over_copies(const qn_diff_plan *plan) {
    qn_diff_reader *reader = plan->reader;
    qn_copies *copies = &reader->copies;
    // The plan gave its arrivals the free numbers, last first, and then new ones.
    uint32_t reused = QN_MIN((uint32_t)plan->arrivals, copies->free_numbers.count);
    copies->free_numbers.count -= reused;
    copies->count += (uint32_t)plan->arrivals - reused;
    assert(copies->count <= copies->capacity);
    // Those that leave come before those that take their slots.
    for (size_t i = 1; i < plan->touched.count; i++) {
        const qn_touched *touched = qn_touched_at(plan, i);
        if (touched->arrives) {
            qn_copies_enter(copies, touched->number, touched->copy);
            qn_diff_copy_at(reader, touched->number)->arrived = ++reader->clock;
        } else if (touched->leaves) {
            qn_copies_withdraw(copies, &touched->copy);
            qn_copies_release(copies, touched->number);
            for (size_t item = 0; item < reader->received.schema->count; item++) {
                qn_images_drop(qn_received_images(&reader->received, item), touched->number);
            }
        }
    }
}

// The world now has all that the stream has said.
static void note_receipt(const qn_diff_plan *plan) {
    qn_receipt_note(plan->reader->world);
    plan->reader->setbacks = qn_setback_count(plan->reader->world);
}

static void take_over_repair(void *context) {
    const qn_diff_plan *plan = context;
    for (uint32_t number = 1; number < plan->touched.count; number++) {
        qn_copies_at(&plan->reader->copies, number)->local =
            qn_touched_at(plan, number)->copy.local;
    }
    note_receipt(plan);
}

static void take_over(void *context) {
    qn_diff_plan *plan = context;
    qn_diff_reader *reader = plan->reader;
    if (plan->received == &plan->started) {
        qn_received old = reader->received;
        reader->received = plan->started;
        plan->started = old;
        plan->received = &reader->received;
    }
    take_over_copies(plan);
    for (size_t i = 0; i < plan->records.count; i++) {
        qn_record_plan *record = &plan->records.items[i];
        qn_images *images = qn_received_images(&reader->received, record->item);
        const uint8_t *image = plan->images.data + record->image;
        if (record->form == QN_FORM_REMOVED) {
            qn_images_drop(images, record->number);
            continue;
        }
        qn_images_install(images, record->number,
                          images->varies ? memcpy(record->block, image, record->length) : image,
                          record->length);
        record->block = NULL;
    }
    qn_diff_keep_links(plan);
    note_receipt(plan);
    reader->sequence = plan->sequence + 1;
    reader->checksum = plan->checksum;
}

static qn_diff_plan empty_plan(qn_diff_reader *reader) {
    const qn_world *world = reader->world;
    return (qn_diff_plan){
        .reader = reader, .in.world = world, .received = &reader->received, .images.world = world};
}

static void free_plan(const qn_world *world, qn_diff_plan *plan) {
    for (size_t i = 0; i < plan->links.count; i++) {
        qn_memory_free(world, plan->links.items[i].block);
    }
    for (size_t i = 0; i < plan->records.count; i++) {
        qn_memory_free(world, plan->records.items[i].block);
    }
    free_received(world, &plan->started);
    qn_id_map_free(world, &plan->by_slot);
    qn_vector_free(world, &plan->touched);
    qn_vector_free(world, &plan->records);
    qn_vector_free(world, &plan->links);
    qn_buffer_free(&plan->images);
    qn_vector_free(world, &plan->members);
}

static bool needs_repair(const qn_diff_reader *reader) {
    return reader->received.schema != NULL && reader->setbacks != qn_setback_count(reader->world);
}

static qn_status repair(qn_diff_reader *reader) {
    qn_world *world = reader->world;
    qn_diff_plan plan = empty_plan(reader);
    plan.repairs = true;
    qn_diff_reclaim_copies(reader);
    qn_status status = follow_components(reader) && qn_diff_plan_repair(&plan)
                           ? qn_diff_edit(&plan, take_over_repair)
                           : qn_last_failure(world);
    free_plan(world, &plan);
    return status;
}

static bool is_start(qn_bytes diff) {
    return diff.length > 0 && diff.data[QN_DIFF_AT_FLAGS] == QN_DIFF_STARTS;
}

static qn_status apply_next(qn_diff_reader *reader, qn_bytes diff) {
    qn_world *world = reader->world;
    qn_status status = check_sequence(reader, diff);
    if (status != QN_OK) {
        return status;
    }
    qn_diff_plan plan = empty_plan(reader);
    plan.in.left = (qn_bytes){diff.data + QN_DIFF_HEADER, diff.length - SHORTEST_DIFF};
    plan.sequence = qn_load_u32(diff.data + QN_DIFF_AT_SEQUENCE);
    plan.checksum = qn_load_u32(diff.data + diff.length - QN_DIFF_TRAILER);
    // A start gives the whole state, so it is its own repair.
    plan.repairs = needs_repair(reader);
    assert(!plan.repairs || is_start(diff));
    if (plan.repairs) {
        qn_diff_reclaim_copies(reader);
    }
    bool is_ready = is_start(diff) ? start(&plan) : follow_components(reader);
    status = is_ready && qn_diff_parse(&plan) && reserve(&plan) ? qn_diff_edit(&plan, take_over)
                                                                : qn_last_failure(world);
    free_plan(world, &plan);
    return status;
}

// Any other diff builds on what came before, so that is put back first.
static qn_status repair_and_apply(qn_diff_reader *reader, qn_bytes diff) {
    qn_status repaired = QN_OK;
    if (needs_repair(reader) && !is_start(diff)) {
        qn_status status = diff.length > 0 ? check_sequence(reader, diff) : QN_OK;
        if (status != QN_OK) {
            return status;
        }
        repaired = repair(reader);
        // If the repair stands, its failure is an observer's, and the diff is still due.
        if (needs_repair(reader) && repaired == QN_OK && diff.length > 0) {
            return qn_fail(reader->world, QN_ERROR_STATE,
                           "an observer cleared the world while the diff reader repaired it");
        }
        if (needs_repair(reader)) {
            return repaired;
        }
    }
    qn_status status = diff.length > 0 ? apply_next(reader, diff) : QN_OK;
    return status != QN_OK ? status : repaired;
}

static void end_use(qn_diff_reader *reader) {
    reader->uses--;
    if (reader->destroyed) {
        qn_diff_reader_destroy(reader);
    }
}

// An observer may destroy the reader.
static qn_status apply(qn_diff_reader *reader, qn_bytes diff) {
    reader->uses++;
    qn_status status = repair_and_apply(reader, diff);
    end_use(reader);
    return status;
}

typedef struct queued_diff {
    qn_diff_reader *reader;
    size_t length;
    uint8_t bytes[];
} queued_diff;

static void drop_queued(const qn_world *world, void *context) {
    qn_diff_reader *reader = ((queued_diff *)context)->reader;
    qn_memory_free(world, context);
    end_use(reader);
}

static qn_status apply_queued(qn_world *world, void *context) {
    queued_diff *queued = context;
    qn_status status = apply(queued->reader, (qn_bytes){queued->bytes, queued->length});
    drop_queued(world, context);
    return status;
}

qn_status qn_diff_apply(qn_diff_reader *reader, qn_bytes diff) {
    if (reader == NULL) {
        return QN_ERROR_INVALID;
    }
    qn_world_flush(reader->world);
    if (diff.length == 0 && !needs_repair(reader)) {
        return QN_OK;
    }
    qn_status status = diff.length > 0 ? check_frame(reader, diff) : QN_OK;
    if (status != QN_OK || !qn_is_deferred(reader->world)) {
        return status != QN_OK ? status : apply(reader, diff);
    }
    queued_diff *queued = qn_memory_resize(reader->world, NULL, sizeof *queued + diff.length);
    if (queued == NULL) {
        return QN_ERROR_MEMORY;
    }
    queued->reader = reader;
    queued->length = diff.length;
    if (diff.length > 0) {
        memcpy(queued->bytes, diff.data, diff.length);
    }
    reader->uses++;
    status = qn_defer(reader->world, apply_queued, drop_queued, queued);
    if (status != QN_OK) {
        drop_queued(reader->world, queued);
    }
    return status;
}

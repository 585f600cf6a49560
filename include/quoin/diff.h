// Diffs: a reliable, ordered stream of all that changes in a world. Link with quoin-state.
// docs/guides/diffs.md is the guide.
//
// A writer or a reader may be destroyed before or after its world; destroying null is ignored. Both
// are for the stepping thread, and for no system but an exclusive one. A writer is not for
// observers either.
#ifndef QUOIN_DIFF_H
#define QUOIN_DIFF_H

#include "selection.h"

QN_BEGIN_DECLARATIONS

#define QN_DIFF_HEADER 18 // bytes that qn_diff_length needs

typedef struct qn_diff_writer qn_diff_writer;

// One that is not used takes bounded memory, and restarts by itself once it is too far behind.
QN_API qn_diff_writer *qn_diff_writer_create(qn_world *world, const qn_selection_desc *desc);
QN_API void qn_diff_writer_destroy(qn_diff_writer *writer);

// Gives everything since the last write as one diff, which lasts until the next; no bytes if
// nothing has changed. After a failure nothing is lost, as the stream restarts.
QN_API qn_status qn_diff_write(qn_diff_writer *writer, qn_bytes *diff);

// Has the next diff hold the schema and the whole state, as the first does, so that a new reader
// can begin with it. Readers that are under way go on, and keep their entities.
QN_API void qn_diff_restart(qn_diff_writer *writer);

typedef struct qn_diff_reader qn_diff_reader;

typedef struct qn_diff_reader_desc {
    size_t max_bytes;    // of one diff; default: 256 MiB
    size_t max_entities; // that the stream has at one time; default: 16,777,216
} qn_diff_reader_desc;

// `desc` may be null. Destroying a reader leaves its entities in the world.
QN_API qn_diff_reader *qn_diff_reader_create(qn_world *world, const qn_diff_reader_desc *desc);
QN_API void qn_diff_reader_destroy(qn_diff_reader *reader);

// Applies exactly one diff, whole or not at all; a refused one can be followed by the right one.
// Observers see the changes as those of one call. While the world queues its changes, the bytes are
// copied and applied in their turn.
//
// If a restore, a load or a clear has undone a diff, the reader first gives the world the stream's
// whole state again. That is all that it does when given no bytes.
QN_API qn_status qn_diff_apply(qn_diff_reader *reader, qn_bytes diff);

// The receiver's copy of the sender's entity, or null, which is no failure.
QN_API qn_entity qn_diff_entity(const qn_diff_reader *reader, qn_entity remote);

// The length of the first diff in a file or a stream of them, or zero while there are fewer than
// QN_DIFF_HEADER bytes. For what is no diff it gives all the bytes, for qn_diff_apply to refuse.
QN_API size_t qn_diff_length(qn_bytes bytes);

QN_END_DECLARATIONS

#endif

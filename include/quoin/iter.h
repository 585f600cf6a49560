// Iterating a query in batches: runs of matching entities, whose values are plain arrays.
//
//     for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
//         Position *position = qn_write(&it, Position);
//         for (size_t i = 0; i < it.count; i++) { ... }
//     }
//
// Asking for what the query does not fetch, or to write what it only reads, fails: in `it->status`,
// and in a system also in its step. The error handler hears of each such mistake once. The batch's
// `count` becomes zero, so that a loop over it does nothing, and the pointer leads to spare values
// that belong to no entity. It is null only if there is no batch, or no memory for them.
#ifndef QUOIN_ITER_H
#define QUOIN_ITER_H

#include "detail/cursor.h"
#include "query.h"

QN_BEGIN_DECLARATIONS

typedef struct qn_iter {
    // Changes through this world are queued: in a system until its next sync point, and otherwise
    // until qn_next returns false or qn_iter_end is called. After a `break`, see
    // qn_world_flush. In nested loops, use the outermost one's. It lives in the iterator.
    qn_world *world;
    const qn_entity *entities; // one null entity for a query of resources alone
    size_t count;
    float dt;            // in a system
    uint32_t part;       // in a parallel system: the number of this share of the rows,
    uint32_t part_count; // out of so many; both are the same on any number of threads
    qn_status status;    // why qn_next returned false, or the first failure among queued changes
    qn_cursor_ cursor_;
} qn_iter;

// Starts a run. It locks nothing and may be left at any time, but only a run that reaches its end
// consumes changes. It allocates nothing, except that a query that is sorted, joins or follows
// links grows its buffers along with the world, and that one which reads changes notes the values
// that can still be written through a pointer.
QN_API qn_iter qn_query_iter(qn_query *query);

// Moves to the next batch. It fails if the world's structure was changed directly since the start.
QN_API bool qn_next(qn_iter *it);
#define qn_next(it) qn_next_inline_(it)

// Leaves a run early and applies what it queued. Harmless after its end. Returns `it->status`.
QN_API qn_status qn_iter_end(qn_iter *it);

typedef enum qn_match {
    QN_MATCH_YES,
    QN_MATCH_NO,
    QN_MATCH_DEAD,
    QN_MATCH_FAILED,
} qn_match;

// Tests one entity, and consumes no changes. On a match `it`, unless null, becomes a batch of that
// entity, in a join with its first result, to be read without qn_next; call qn_iter_end if you
// queue changes on it.
QN_API qn_match qn_query_match(qn_query *query, qn_entity entity, qn_iter *it);

// The batch's values, or null if an optional component is absent from it.
#define qn_read(it, T) QN_READS_(T, qn_read_inline_(it, QN_SIZED_(T)))
QN_API const void *qn_read_id(const qn_iter *it, qn_component component, size_t size);

// The same for writing. It marks the whole batch as changed, or in a masked run its selected rows.
#define qn_write(it, T) QN_WRITES_(T, qn_write_inline_(it, QN_SIZED_(T)))
QN_API void *qn_write_id(qn_iter *it, qn_component component, size_t size);

// The same, but leaves it to qn_mark to say which rows of the batch were changed.
#define qn_write_unmarked(it, T) QN_WRITES_(T, qn_write_unmarked_id(it, QN_SIZED_(T)))
#define qn_mark(it, T, row) qn_mark_id(it, QN_ID(T), row)
QN_API void *qn_write_unmarked_id(qn_iter *it, qn_component component, size_t size);
QN_API qn_status qn_mark_id(qn_iter *it, qn_component component, size_t row);

// Whether the batch's entities have a component that the query fetches, with has(T) or otherwise.
#define qn_batch_has(it, T) qn_batch_has_id(it, QN_ID(T))
QN_API bool qn_batch_has_id(const qn_iter *it, qn_component component);

// The one value of `res T`, or null if it is optional and absent. Writing marks it as changed.
#define qn_read_resource(it, T) QN_READS_(T, qn_read_resource_id(it, QN_SIZED_(T)))
#define qn_write_resource(it, T) QN_WRITES_(T, qn_write_resource_id(it, QN_SIZED_(T)))
QN_API const void *qn_read_resource_id(const qn_iter *it, qn_component component, size_t size);
QN_API void *qn_write_resource_id(qn_iter *it, qn_component component, size_t size);

// For `R:T`, `R+:T` or `R*:T`: one pointer a row, null in a row where an optional one is absent.
// The links of a fetched relation itself are read with qn_target, qn_targets and qn_get_link on
// `it->world`.
#define qn_read_target(it, R, T) \
    ((const qn_c_type_##T *const *)qn_read_target_id(it, QN_ID(R), QN_SIZED_(T)))
QN_API const void *const *qn_read_target_id(const qn_iter *it, qn_component relation,
                                            qn_component component, size_t size);

// The one value that qn_read_target would give for every row of the batch. Null if the rows differ
// or lack it, which is no failure. With `R*:T`, many rows in a row that inherit one value are a
// batch of their own, as after qn_group_sources.
#define qn_read_shared(it, R, T) QN_READS_(T, qn_read_shared_id(it, QN_ID(R), QN_SIZED_(T)))
QN_API const void *qn_read_shared_id(const qn_iter *it, qn_component relation,
                                     qn_component component, size_t size);

// In a query that fetches a variable, each row is one result of the join, so an entity may come
// many times. For `@name` or `@name:T`, this gives the variable's entity in each row. For the
// latter, the next gives one pointer a row, null where an optional one is absent. Both arrays last
// until the next batch.
QN_API const qn_entity *qn_read_variable(const qn_iter *it, const char *variable);
#define qn_read_joined(it, variable, T) \
    ((const qn_c_type_##T *const *)qn_read_joined_id(it, variable, QN_SIZED_(T)))
QN_API const void *const *qn_read_joined_id(const qn_iter *it, const char *variable,
                                            qn_component component, size_t size);

// For tools: one row's value of a fetch, by its position in qn_query_fetches, whatever its source.
// Null if it is absent, and for `Entity` and `*`. Of a relation it is the first link's data; of
// has(T) and of a tag, a pointer that says no more than "present"; of `@name`, its qn_entity.
QN_API const void *qn_iter_item(const qn_iter *it, size_t fetch, size_t row);

// The most rows that a batch of a masked run has.
#define QN_MAX_MASKED_ROWS 1024

// Starts a masked run. Its batches do not end at a row that fails the filter, so they stay long
// however the matches are scattered. The rows that match are *selected*; each batch has at least
// one. All rows may be read, but only the selected ones may be changed. For a system, see `masked`
// in qn_system_desc.
QN_API qn_iter qn_query_iter_masked(qn_query *query);

typedef struct qn_mask {
    uint8_t selected[QN_MAX_MASKED_ROWS]; // by row of the batch: 1 or 0
} qn_mask;

typedef struct qn_row_list {
    size_t count;
    uint16_t rows[QN_MAX_MASKED_ROWS]; // rising
} qn_row_list;

// Each says which rows of a masked run's batch are selected: the first suits a loop over all rows
// without branches, and the second any other. In any other run they fail as qn_read does, and
// select nothing.
QN_API void qn_batch_mask(const qn_iter *it, qn_mask *mask);
QN_API void qn_batch_rows(const qn_iter *it, qn_row_list *list);

// It hands out whole tables and lone changed rows. The library sees to all else.
QN_INLINE bool qn_next_inline_(qn_iter *it) {
    qn_cursor_ *cursor = &it->cursor_;
    if (cursor->next < cursor->ready_end && qn_cursor_is_current_(cursor)) {
        const qn_ready_batch_ *batch = qn_cursor_take_ready_(cursor);
        if (QN_LIKELY(batch != NULL)) {
            it->world = &cursor->world;
            it->entities = batch->entities;
            it->count = batch->count;
            return true;
        }
    } else if (cursor->ahead_next < cursor->ahead_end && qn_cursor_is_current_(cursor)) {
        cursor->row = cursor->ahead[cursor->ahead_next++];
        it->world = &cursor->world;
        it->entities = cursor->entities + cursor->row;
        it->count = 1;
        return true;
    }
    return (qn_next)(it);
}

// After a lone changed row, takes the later ones of its table that are known already, in place of
// a batch each. Returns how many. Each is at `(*rows)[i] - it->cursor_.row` from that batch.
QN_INLINE size_t qn_take_lone_rows_(qn_iter *it, const uint32_t **rows) {
    qn_cursor_ *cursor = &it->cursor_;
    if (cursor->ahead_next >= cursor->ahead_end) {
        return 0;
    }
    const size_t count = cursor->ahead_end - cursor->ahead_next;
    *rows = cursor->ahead + cursor->ahead_next;
    cursor->ahead_next = cursor->ahead_end;
    return count;
}

QN_INLINE const void *qn_read_inline_(const qn_iter *it, qn_component component, size_t size) {
    const void *values = qn_batch_(&it->cursor_, component, size, false);
    return QN_LIKELY(values != NULL) ? values : qn_read_id(it, component, size);
}

QN_INLINE void *qn_write_inline_(qn_iter *it, qn_component component, size_t size) {
    void *values = qn_batch_(&it->cursor_, component, size, true);
    return QN_LIKELY(values != NULL) ? values : qn_write_id(it, component, size);
}

QN_END_DECLARATIONS

#endif

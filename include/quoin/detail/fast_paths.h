// The inlined halves of the typed macros of entity.h. Nothing here is for direct use.
//
// Each handles only the case in which all is well. The macro hands it the function to call
// `otherwise`, and inlining makes that a direct call.
#ifndef QUOIN_DETAIL_FAST_PATHS_H
#define QUOIN_DETAIL_FAST_PATHS_H

#include "../declare.h"
#include "inline.h"

QN_BEGIN_DECLARATIONS

// The row that the next entity would get in the table that probably has so many components with
// this sum, or table 0 if there is more to do than to fill that row and enter it.
typedef struct qn_row_ {
    uint32_t table;
    uint32_t row;
} qn_row_;
QN_API qn_row_ qn_spawn_find_row_(const qn_world *world, size_t count, uint64_t sum);
QN_API qn_entity qn_spawn_enter_(qn_world *world, uint32_t table);

#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define QN_MOST_INLINE_VALUES_ 8

// With as many distinct values as the table has columns, and a column for each, it is the right
// table. The row is not in use yet, so a wrong one comes to no harm.
QN_INLINE bool qn_fill_row_(const qn_index_ *index, qn_row_ at, const qn_value *values,
                            size_t count) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        qn_value value = values[i];
#pragma GCC unroll 8
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (values[earlier].component.id == value.component.id) {
                return false;
            }
        }
        size_t place = qn_index_place_(index, value.component, value.size);
        void *to = QN_LIKELY(place != QN_PLACES_)
                       ? qn_arrays_at_(index->places[place].arrays, at.table, at.row, value.size)
                       : NULL;
        if (to == NULL || (value.data == NULL && value.size > 0)) {
            return false;
        }
        if (value.size > 0) {
            memcpy(to, value.data, value.size);
        }
    }
    return true;
}
#endif

QN_API qn_entity qn_spawn_summed_(qn_world *world, const qn_value *values, size_t count,
                                  uint64_t sum);

// The compiler does the sum.
QN_INLINE qn_entity qn_spawn_inline_(qn_world *world, const qn_value *values, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += qn_summand_(values[i].component.id);
    }
#if defined(__GNUC__) && defined(__OPTIMIZE__)
    // Only a value's missing column shows that no row was found, so this needs at least one.
    if (__builtin_constant_p(count) && count > 0 && count <= QN_MOST_INLINE_VALUES_) {
        qn_row_ at = qn_spawn_find_row_(world, count, sum);
        if (QN_LIKELY(qn_fill_row_(world->index_, at, values, count))) {
            return qn_spawn_enter_(world, at.table);
        }
        // If the library saw `values` itself, its ids and sizes would cease to be constants.
        qn_value copies[QN_MOST_INLINE_VALUES_];
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++) {
            copies[i] = values[i];
        }
        return qn_spawn_summed_(world, copies, count, sum);
    }
#endif
    return qn_spawn_summed_(world, values, count, sum);
}

typedef const void *qn_get_call_(const qn_world *world, qn_entity entity, qn_component component,
                                 size_t size);
typedef void *qn_get_mut_call_(qn_world *world, qn_entity entity, qn_component component,
                               size_t size);
typedef qn_status qn_set_call_(qn_world *world, qn_entity entity, qn_component component,
                               size_t size, const void *data);
typedef qn_status qn_toggle_call_(qn_world *world, qn_entity entity, qn_component component);

QN_INLINE const void *qn_get_inline_(qn_get_call_ *otherwise, const qn_world *world,
                                     qn_entity entity, qn_component component, size_t size) {
    const qn_index_ *index = world->index_;
    size_t place = qn_index_place_(index, component, size);
    const void *value = QN_LIKELY(place != QN_PLACES_)
                            ? qn_arrays_read_(index->places[place].arrays, index->records,
                                              index->record_count, entity, size)
                            : NULL;
    return QN_LIKELY(value != NULL) ? value : otherwise(world, entity, component, size);
}

QN_INLINE void *qn_get_mut_inline_(qn_get_mut_call_ *otherwise, qn_world *world, qn_entity entity,
                                   qn_component component, size_t size) {
    size_t place = qn_index_place_(world->index_, component, size);
    void *value = QN_LIKELY(place != QN_PLACES_ && world->index_->lends[place]) &&
                          qn_may_change_(world, entity)
                      ? qn_overwrite_at_(world->index_, entity, component, size, place)
                      : NULL;
    return QN_LIKELY(value != NULL) ? value : otherwise(world, entity, component, size);
}

QN_INLINE qn_status qn_set_inline_(qn_set_call_ *otherwise, qn_world *world, qn_entity entity,
                                   qn_component component, size_t size, const void *data) {
    if (!qn_may_change_(world, entity) || data == NULL || size == 0) {
        return otherwise(world, entity, component, size, data);
    }
    const qn_index_ *index = world->index_;
    size_t place = qn_index_place_(index, component, size);
    void *value = place != QN_PLACES_
                      ? qn_overwrite_at_(index, entity, component, size, place)
                      : qn_sparse_put_(qn_index_sparse_(index, component, size), entity, size);
    if (value == NULL) {
        return place != QN_PLACES_ ? qn_put_at_(world, entity, place, data)
                                   : otherwise(world, entity, component, size, data);
    }
    qn_copy_(value, data, size);
    return QN_OK;
}

QN_INLINE qn_status qn_add_inline_(qn_toggle_call_ *otherwise, qn_world *world, qn_entity entity,
                                   qn_component component, size_t size) {
    if (qn_may_change_(world, entity)) {
        size_t place = qn_index_place_(world->index_, component, size);
        if (place != QN_PLACES_) {
            return qn_put_at_(world, entity, place, NULL);
        }
        if (size == 0 &&
            qn_sparse_put_(qn_index_sparse_(world->index_, component, 0), entity, 0) != NULL) {
            return QN_OK;
        }
    }
    return otherwise(world, entity, component);
}

QN_INLINE qn_status qn_remove_inline_(qn_toggle_call_ *otherwise, qn_world *world, qn_entity entity,
                                      qn_component component, size_t size) {
    if (world->mode_ == 0 &&
        qn_sparse_remove_(qn_index_sparse_(world->index_, component, size), entity, size)) {
        return QN_OK;
    }
    size_t place = qn_index_place_(world->index_, component, size);
    return place != QN_PLACES_ && qn_may_change_(world, entity)
               ? qn_remove_at_(world, entity, place)
               : otherwise(world, entity, component);
}

QN_END_DECLARATIONS

#endif

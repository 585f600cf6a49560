// The inlined halves of the typed macros of entity.h. Nothing here is for direct use.
//
// Each handles only the case in which all is well. The macro hands it the function to call
// `otherwise`, and inlining makes that a direct call.
#ifndef QUOIN_DETAIL_FAST_PATHS_H
#define QUOIN_DETAIL_FAST_PATHS_H

#include "../declare.h"
#include "inline.h"
#include "listener.h"

QN_BEGIN_DECLARATIONS

// Makes an entity of the row after a table's last, in which `count` distinct columns have been
// filled. Null if those are not all of its columns, or if there is more to do than to enter the
// row.
QN_API qn_entity qn_spawn_enter_(qn_world *world, struct qn_table *table, size_t count);

#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define QN_MOST_INLINE_VALUES_ 8

// The caller has just written the value field by field, and a load that spanned two of those stores
// would wait for both to reach the cache.
QN_INLINE void qn_copy_fields_(void *to, const void *from, size_t size) {
    if (size > 16 || size % 4 != 0) {
        memcpy(to, from, size);
        return;
    }
#pragma GCC unroll 4
    for (size_t at = 0; at < size; at += 4) {
        memcpy((char *)to + at, (const char *)from + at, 4);
    }
}

// The row is not in use yet, so it comes to no harm if the table turns out to be the wrong one.
QN_INLINE bool qn_fill_row_(const qn_index_ *index, uint32_t table, uint32_t row,
                            const qn_value *values, size_t count) {
    void *cells[QN_MOST_INLINE_VALUES_];
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        qn_value value = values[i];
#pragma GCC unroll 8
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (values[earlier].component.id == value.component.id) {
                return false;
            }
        }
        qn_arrays_ arrays;
        if (!qn_index_arrays_(index, value.component, value.size, &arrays)) {
            return false;
        }
        cells[i] = qn_arrays_at_(arrays, table, row, value.size);
        if (cells[i] == NULL) {
            return false;
        }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        const void *data = values[i].data;
        if (data == NULL && values[i].size > 0) {
            size_t place = qn_index_place_(index, values[i].component, values[i].size);
            data = qn_head_of_(index->placed[place])->defaults;
        }
        qn_copy_fields_(cells[i], data, values[i].size);
    }
    return true;
}

// Null, with nothing changed, unless the hint is right.
QN_INLINE qn_entity qn_spawn_by_hint_(qn_world *world, const qn_value *values, size_t count,
                                      uint64_t sum) {
    const qn_index_ *index = world->index_;
    const qn_spawn_hint_ *hint = &index->spawns[qn_spawn_hint_of_(sum)];
    if (!QN_LIKELY(world->mode_ == 0 && hint->count != NULL && *hint->count < hint->capacity)) {
        return 0;
    }
    struct qn_table *table = hint->table;
    if (!qn_fill_row_(index, hint->number, *hint->count, values, count)) {
        return 0;
    }
    return qn_spawn_enter_(world, table, count);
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
    if (__builtin_constant_p(count) && count > 0 && count <= QN_MOST_INLINE_VALUES_) {
        qn_entity entity = qn_spawn_by_hint_(world, values, count, sum);
        if (QN_LIKELY(entity != 0)) {
            return entity;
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
    qn_arrays_ arrays;
    const void *value = NULL;
    if (qn_index_arrays_(index, component, size, &arrays)) {
        value = qn_arrays_read_(arrays, index->records, index->record_count, entity, size);
    }
    return QN_ALMOST_SURE_(value != NULL) ? value : otherwise(world, entity, component, size);
}

// Marks a value of the component that has this place, and gives it. Null leaves it to the library.
QN_INLINE void *qn_mark_in_place_(qn_world *world, qn_entity entity, qn_component component,
                                  size_t size, size_t place) {
    const qn_index_ *index = world->index_;
    if (!qn_may_change_(world, entity)) {
        return NULL;
    }
    // A write in place calls no observer.
    bool plain = index->writes[place] == QN_WRITE_PLAIN_ || index->writes[place] == QN_WRITE_HEARD_;
    void *value = qn_value_at_(index, entity, size, place);
    if (QN_LIKELY(value != NULL) &&
        (plain || qn_note_write_(index, entity, component, place, value))) {
        return value;
    }
    return NULL;
}

QN_INLINE void *qn_get_mut_inline_(qn_get_mut_call_ *otherwise, qn_world *world, qn_entity entity,
                                   qn_component component, size_t size) {
    const qn_index_ *index = world->index_;
    size_t place = qn_index_place_(index, component, size);
    if (QN_LIKELY(index->places[place].key == qn_key_(component, size) && index->lends[place])) {
        void *value = qn_mark_in_place_(world, entity, component, size, place);
        if (QN_LIKELY(value != NULL)) {
            return value;
        }
    }
    return otherwise(world, entity, component, size);
}

// For a binding that marks each write as it makes it. The world then need not look for later writes
// through its pointers, which costs every reader of changes a look at each.
//
// The first is qn_get_mut_id for a pointer that is not written after the next call. The second says
// of a run that has just begun that all its pointers are such.
QN_API void *qn_get_mut_once_(qn_world *world, qn_entity entity, qn_component component,
                              size_t size);
struct qn_iter;
QN_API void qn_iter_lend_nothing_(struct qn_iter *it);

// Null leaves it to qn_get_mut_once_.
QN_INLINE void *qn_get_mut_once_inline_(qn_world *world, qn_entity entity, qn_component component,
                                        size_t size) {
    size_t place = qn_index_place_(world->index_, component, size);
    if (!QN_LIKELY(world->index_->places[place].key == qn_key_(component, size))) {
        return NULL;
    }
    return qn_mark_in_place_(world, entity, component, size, place);
}

// False only if nothing reads the changes of the component.
QN_INLINE bool qn_may_be_watched_(const qn_world *world, qn_component component, size_t size) {
    const qn_index_ *index = world->index_;
    size_t place = qn_index_place_(index, component, size);
    return index->places[place].key != qn_key_(component, size) ||
           index->writes[place] != QN_WRITE_PLAIN_;
}

QN_INLINE qn_status qn_set_in_table_(qn_world *world, qn_entity entity, qn_component component,
                                     size_t size, const void *data, size_t place) {
    const qn_index_ *index = world->index_;
    void *value = qn_value_at_(index, entity, size, place);
    if (value != NULL) {
        if (index->writes[place] == QN_WRITE_HEARD_) {
            const struct qn_info *info = index->placed[place];
            qn_listener_ *listener = qn_head_of_(info)->set_listener;
            qn_copy_(value, data, size);
            return QN_LIKELY(listener != NULL) ? qn_listener_call_(world, listener, entity, value)
                                               : qn_announce_set_(world, entity, info, value);
        }
        if (index->writes[place] == QN_WRITE_PLAIN_ ||
            qn_note_write_(index, entity, component, place, value)) {
            qn_copy_(value, data, size);
            return QN_OK;
        }
    }
    return qn_put_at_(world, entity, world->index_->placed[place], data);
}

// Sets a live entity's sparse component, or adds it with null `data` if that is a tag.
QN_INLINE qn_status qn_put_in_sparse_(qn_world *world, qn_entity entity, size_t size,
                                      const void *data, size_t place) {
    qn_sparse_ *sparse = world->index_->places[place].sparse;
    if (!QN_ALMOST_SURE_((uint32_t)entity < sparse->rows.capacity)) {
        return qn_put_at_(world, entity, world->index_->placed[place], data);
    }
    const struct qn_info *heard = sparse->heard;
    char *values = sparse->values;
    uint32_t after = sparse->rows.items[(uint32_t)entity];
    if (after == 0) {
        if (!QN_ALMOST_SURE_(sparse->count < sparse->capacity)) {
            return qn_put_at_(world, entity, world->index_->placed[place], data);
        }
        char *value = values + qn_sparse_append_(sparse, entity) * size;
        if (data != NULL) {
            qn_copy_(value, data, size);
        }
        return heard != NULL ? qn_announce_add_(world, entity, heard, value) : QN_OK;
    }
    if (data == NULL) {
        return QN_OK;
    }
    char *value = values + (after - 1) * size;
    qn_copy_(value, data, size);
    return heard != NULL ? qn_announce_set_(world, entity, heard, value) : QN_OK;
}

QN_INLINE qn_status qn_set_inline_(qn_set_call_ *otherwise, qn_world *world, qn_entity entity,
                                   qn_component component, size_t size, const void *data) {
    if (qn_may_change_(world, entity) && data != NULL && size > 0) {
        size_t place = qn_index_place_(world->index_, component, size);
        uint64_t key = world->index_->places[place].key;
        if (key == qn_key_(component, size)) {
            return qn_set_in_table_(world, entity, component, size, data, place);
        }
        if (QN_LIKELY(key == ~qn_key_(component, size))) {
            return qn_put_in_sparse_(world, entity, size, data, place);
        }
    }
    return otherwise(world, entity, component, size, data);
}

QN_INLINE qn_status qn_add_inline_(qn_toggle_call_ *otherwise, qn_world *world, qn_entity entity,
                                   qn_component component, size_t size) {
    if (qn_may_change_(world, entity)) {
        size_t place = qn_index_place_(world->index_, component, size);
        uint64_t key = world->index_->places[place].key;
        if (key == qn_key_(component, size)) {
            return qn_put_at_(world, entity, world->index_->placed[place], NULL);
        }
        if (size == 0 && key == ~qn_key_(component, size)) {
            return qn_put_in_sparse_(world, entity, 0, NULL, place);
        }
    }
    return otherwise(world, entity, component);
}

QN_INLINE qn_status qn_remove_inline_(qn_toggle_call_ *otherwise, qn_world *world, qn_entity entity,
                                      qn_component component, size_t size) {
    size_t place = qn_index_place_(world->index_, component, size);
    const qn_place_ *found = &world->index_->places[place];
    if (found->key == qn_key_(component, size)) {
        if (qn_may_change_(world, entity)) {
            return qn_remove_at_(world, entity, world->index_->placed[place]);
        }
    } else if (QN_LIKELY(found->key == ~qn_key_(component, size) && world->mode_ == 0) &&
               qn_sparse_remove_(found->sparse, entity, size)) {
        return QN_OK;
    }
    return otherwise(world, entity, component);
}

QN_END_DECLARATIONS

#endif

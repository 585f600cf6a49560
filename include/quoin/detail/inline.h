// The part of a world that inlined reads look at. Nothing here is for direct use, and any change
// to it raises QN_ABI_VERSION.
#ifndef QUOIN_DETAIL_INLINE_H
#define QUOIN_DETAIL_INLINE_H

#include "../base.h"

QN_BEGIN_DECLARATIONS

// Where an entity lives. Table 0 has no columns and stands for "not alive".
typedef struct qn_record_ {
    uint32_t generation;
    uint32_t table;
    uint32_t row;
} qn_record_;

typedef struct qn_column_head_ {
    char *data;
} qn_column_head_;

typedef struct qn_component_head_ {
    uint64_t id;
    uint32_t size;
    uint32_t table_count;      // the length of `columns`
    qn_column_head_ **columns; // by table; null where the table lacks the component
    qn_entity resource;
} qn_component_head_;

typedef struct qn_index_ {
    qn_record_ *records;
    qn_component_head_ **components; // open-addressed; a free place holds a head whose id is zero
    uint32_t record_count;
    uint32_t component_mask;
} qn_index_;

// One way into a world: the world itself, or the one that a system or a loop is handed.
struct qn_world {
    const qn_index_ *index_;
    struct qn_core *core_;
    struct qn_queue *queue_;
    struct qn_scope *scope_;
    uint32_t lease_;
    uint32_t tick_;
    uint32_t era_;
    uint32_t mode_;
};

// The component's head, or one whose id is zero and which has no columns.
QN_INLINE qn_component_head_ *qn_index_find_(const qn_index_ *index, qn_component component) {
    uint32_t place = (uint32_t)(component.id ^ (component.id >> 32));
    qn_component_head_ *head = index->components[place & index->component_mask];
    while (!QN_LIKELY(head->id == component.id) && head->id != 0) {
        head = index->components[++place & index->component_mask];
    }
    return head;
}

// The value, if all is well and it is in a table. Every other case is left to the library.
QN_INLINE void *qn_index_read_(const qn_index_ *index, const qn_component_head_ *head,
                               qn_entity entity, size_t size) {
    if (QN_LIKELY(head->size == size && (uint32_t)entity < index->record_count)) {
        const qn_record_ *record = &index->records[(uint32_t)entity];
        if (QN_LIKELY(record->generation == (uint32_t)(entity >> 32) &&
                      record->table < head->table_count)) {
            const qn_column_head_ *column = head->columns[record->table];
            if (QN_LIKELY(column != NULL)) {
                char *value = column->data + record->row * size;
#if defined(__GNUC__)
                if (value == NULL) {
                    __builtin_unreachable();
                }
#endif
                return value;
            }
        }
    }
    return NULL;
}

QN_END_DECLARATIONS

#endif

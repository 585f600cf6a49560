#include "checkpoint/block.h"

#include "type/convert.h"
#include "type/life.h"

#include <assert.h>

uint64_t qn_rowset_used(const qn_rowset *rowset, uint32_t index) {
    uint32_t rows = qn_rows_in_block(*rowset->live_count, index);
    if (rows == 0) {
        return 0;
    }
    if (rowset->kind != QN_ROWSET_LINKS) {
        return qn_bit_range(0, rows);
    }
    // Only the pool of links has holes: the free links, and number zero, which is never used.
    uint64_t used = 0;
    for (uint32_t row = index == 0 ? 1 : 0; row < rows; row++) {
        const qn_link *link = qn_link_at(rowset->info->links, index * QN_BLOCK + row);
        used |= (uint64_t)(link->source != 0) << row;
    }
    return used;
}

static qn_block *allocate(const qn_heap *heap, qn_mirror_array *array, uint32_t rows) {
    assert(rows > 0 && rows <= QN_BLOCK);
    qn_block *block = array->spare;
    size_t align = array->type != NULL ? array->type->align : sizeof(uint64_t);
    size_t bytes = sizeof *block + align + (size_t)rows * array->size;
    if (block != NULL && rows == QN_BLOCK) {
        array->spare = block->next;
        // A checkpoint that is made of spare blocks weighs as much as any other.
        qn_heap_count_reuse(heap, bytes);
        return block;
    }
    block = qn_heap_resize(heap, NULL, bytes, 1);
    if (block != NULL) {
        char *start = (char *)(block + 1);
        *block = (qn_block){
            .array = array, .data = start + ((0 - (uintptr_t)start) & (align - 1)), .rows = rows};
    }
    return block;
}

qn_block *qn_block_make(const qn_heap *heap, qn_block_ref ref, uint64_t born) {
    qn_mirror_array *array = ref.array;
    qn_block *block =
        allocate(heap, array, qn_rows_in_block(*array->rowset->live_count, ref.index));
    if (block == NULL) {
        return NULL;
    }
    const char *live = qn_block_in_store(ref);
    uint64_t used = qn_rowset_used(array->rowset, ref.index);
    block->born = born;
    block->index = ref.index;
    block->used = used;
    if (!qn_mirror_array_owns(array)) {
        memcpy(block->data, live, (size_t)block->rows * array->size);
        return block;
    }
    QN_FOR_BITS(row, used) {
        size_t offset = (size_t)row * array->size;
        if (qn_life_copy(heap, array->type, block->data + offset, live + offset, QN_BIRTH_KEEP) !=
            QN_OK) {
            // Only the rows before this one hold copies that must be ended.
            block->used &= (UINT64_C(1) << row) - 1;
            qn_block_free(heap, block);
            return NULL;
        }
    }
    return block;
}

// Ends the value as the type that it would have been migrated to. Without memory, nothing is done.
static void end_as_converted(const qn_heap *heap, const qn_type *old, const qn_type *type,
                             const void *value) {
    char *buffer = qn_heap_resize(heap, NULL, type->size + type->align, 1);
    if (buffer == NULL) {
        return;
    }
    char *converted = buffer + ((0 - (uintptr_t)buffer) & (type->align - 1));
    qn_error ignored;
    if (qn_convert(heap, type, converted, old, value, QN_BIRTH_RAW, &ignored) == QN_OK) {
        qn_life_end(heap, type, converted);
    }
    qn_heap_free(heap, buffer);
}

// As in the store, a value lives on under its component's new hooks: the old ones may have gone
// with their library. One that does not convert loses what only they knew of.
static void end_migrated(const qn_heap *heap, const qn_type *old, const qn_type *type,
                         void *value) {
    if ((old->traits & type->traits & QN_TRAIT_HOOKS) != 0) {
        end_as_converted(heap, old, type, value);
    }
    qn_life_unmake(heap, old, value, QN_BIRTH_RAW);
}

static void end_values(const qn_heap *heap, const qn_block *block) {
    const qn_mirror_array *array = block->array;
    const qn_type *current = array->column->info->about.type;
    QN_FOR_BITS(row, block->used) {
        char *value = block->data + row * array->size;
        if (current == array->type) {
            qn_life_end(heap, current, value);
        } else {
            end_migrated(heap, array->type, current, value);
        }
    }
}

void qn_block_free(const qn_heap *heap, qn_block *block) {
    if (block == NULL) {
        return;
    }
    qn_mirror_array *array = block->array;
    if (qn_mirror_array_owns(array)) {
        end_values(heap, block);
    }
    if (block->rows == QN_BLOCK) {
        block->next = array->spare;
        array->spare = block;
    } else {
        qn_heap_free(heap, block);
    }
}

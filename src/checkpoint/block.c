// Making and freeing a mirror's blocks.
#include "checkpoint/mirror.h"
#include "type/convert.h"
#include "type/life.h"

uint64_t qn_sheet_used(const qn_sheet *sheet, uint32_t index) {
    uint32_t rows = qn_rows_in_block(*sheet->live_count, index);
    if (rows == 0 || sheet->kind != QN_SHEET_LINKS) {
        return rows == 0 ? 0 : qn_bit_range(0, rows);
    }
    uint64_t used = 0;
    for (uint32_t row = index == 0; row < rows; row++) {
        used |= (uint64_t)(qn_link_at(sheet->info->links, index * QN_BLOCK + row)->source != 0)
                << row;
    }
    return used;
}

static qn_block *allocate(const qn_heap *heap, qn_strip *strip, uint32_t rows) {
    qn_block *block = strip->spare;
    size_t align = strip->type != NULL ? strip->type->align : sizeof(uint64_t);
    size_t bytes = sizeof *block + align + (size_t)rows * strip->size;
    if (block != NULL && rows == QN_BLOCK) {
        strip->spare = block->next;
        // A checkpoint that is made of spare blocks weighs as much as any other.
        qn_heap_count_reuse(heap, bytes);
        return block;
    }
    block = qn_heap_resize(heap, NULL, bytes, 1);
    if (block != NULL) {
        char *start = (char *)(block + 1);
        *block = (qn_block){
            .strip = strip, .data = start + ((0 - (uintptr_t)start) & (align - 1)), .rows = rows};
    }
    return block;
}

qn_block *qn_block_make(const qn_mirror *mirror, qn_spot spot) {
    const qn_heap *heap = &mirror->store->heap;
    qn_strip *strip = spot.strip;
    qn_block *block =
        allocate(heap, strip, qn_rows_in_block(*strip->sheet->live_count, spot.index));
    if (block == NULL) {
        return NULL;
    }
    const char *live = qn_spot_live(spot);
    uint64_t used = qn_sheet_used(strip->sheet, spot.index);
    block->born = mirror->updates + 1;
    block->index = spot.index;
    block->used = used;
    if (!qn_strip_owns(strip)) {
        memcpy(block->data, live, (size_t)block->rows * strip->size);
        return block;
    }
    QN_FOR_BITS(row, used) {
        size_t offset = (size_t)row * strip->size;
        if (qn_life_copy(heap, strip->type, block->data + offset, live + offset, QN_BIRTH_KEEP) !=
            QN_OK) {
            block->used &= (UINT64_C(1) << row) - 1;
            qn_block_free(heap, block);
            return NULL;
        }
    }
    return block;
}

// As in the store, a value lives on under its component's new hooks: the old ones may have gone
// with their library. One that does not convert loses what only they knew of.
static void end_migrated(const qn_heap *heap, const qn_type *old, const qn_type *type,
                         void *value) {
    char *room = (old->traits & type->traits & QN_TRAIT_HOOKS) != 0
                     ? qn_heap_resize(heap, NULL, type->size + type->align, 1)
                     : NULL;
    if (room != NULL) {
        char *converted = room + ((0 - (uintptr_t)room) & (type->align - 1));
        qn_error unheard;
        if (qn_convert(heap, type, converted, old, value, QN_BIRTH_RAW, &unheard) == QN_OK) {
            qn_life_end(heap, type, converted);
        }
        qn_heap_free(heap, room);
    }
    qn_life_unmake(heap, old, value, QN_BIRTH_RAW);
}

void qn_block_free(const qn_heap *heap, qn_block *block) {
    if (block == NULL) {
        return;
    }
    qn_strip *strip = block->strip;
    QN_FOR_BITS(row, qn_strip_owns(strip) ? block->used : 0) {
        const qn_type *current = strip->column->info->about.type;
        char *value = block->data + row * strip->size;
        if (current == strip->type) {
            qn_life_end(heap, current, value);
        } else {
            end_migrated(heap, strip->type, current, value);
        }
    }
    if (block->rows == QN_BLOCK) {
        block->next = strip->spare;
        strip->spare = block;
    } else {
        qn_heap_free(heap, block);
    }
}

#include "state/diff/images.h"

qn_images qn_images_make(const qn_world *world, const qn_wire *wire) {
    // A free cell holds the number of the next.
    size_t size = wire->varies ? sizeof(void *) : wire->size;
    return (qn_images){.world = world,
                       .cells.world = world,
                       .cell_size = QN_MAX(size, sizeof(uint32_t)),
                       .varies = wire->varies};
}

static uint8_t *cell_at(const qn_images *images, uint32_t row) {
    return images->cells.data + (size_t)(row - 1) * images->cell_size;
}

const uint8_t *qn_images_get(const qn_images *images, uint32_t owner) {
    if (owner >= images->rows.capacity || images->rows.items[owner] == 0) {
        return NULL;
    }
    const uint8_t *cell = cell_at(images, images->rows.items[owner]);
    if (!images->varies) {
        return cell;
    }
    const uint8_t *image;
    memcpy((void *)&image, cell, sizeof image);
    return image;
}

void qn_images_prefetch(const qn_images *images, const qn_entity *entities, size_t count) {
    const uint32_t *rows = images->rows.items;
    bool scattered =
        count > 1 && qn_entity_slot(entities[count - 1]) - qn_entity_slot(entities[0]) >= count;
    for (size_t i = 0; scattered && i < count; i++) {
        uint32_t slot = qn_entity_slot(entities[i]);
        if (slot < images->rows.capacity && rows[slot] != 0) {
            QN_PREFETCH(cell_at(images, rows[slot]));
        }
    }
}

void qn_images_drop(qn_images *images, uint32_t owner) {
    const uint8_t *image = qn_images_get(images, owner);
    if (image != NULL) {
        uint32_t *row = &images->rows.items[owner];
        qn_memory_free(images->world, images->varies ? image : NULL);
        memcpy(cell_at(images, *row), &images->free_cell, sizeof images->free_cell);
        images->free_cell = *row;
        *row = 0;
    }
}

void qn_images_free(qn_images *images) {
    for (uint32_t i = 0; images->varies && i < images->rows.capacity; i++) {
        qn_images_drop(images, i);
    }
    qn_vector_free(images->world, &images->rows);
    qn_buffer_free(&images->cells);
    images->free_cell = 0;
}

bool qn_images_reserve(qn_images *images, size_t owners, size_t more) {
    bool reserved = qn_vector_reserve(images->world, &images->rows, owners) &&
                    qn_buffer_ensure(&images->cells, more * images->cell_size);
    images->cells.failed = false;
    return reserved;
}

void qn_images_install(qn_images *images, uint32_t owner, const uint8_t *image, size_t length) {
    qn_images_drop(images, owner);
    uint32_t row = images->free_cell;
    if (row != 0) {
        memcpy(&images->free_cell, cell_at(images, row), sizeof row);
    } else {
        assert(images->cells.capacity - images->cells.length >= images->cell_size);
        images->cells.length += images->cell_size;
        row = (uint32_t)(images->cells.length / images->cell_size);
    }
    images->rows.items[owner] = row;
    if (images->varies) {
        memcpy(cell_at(images, row), (const void *)&image, sizeof image);
    } else if (length > 0) {
        memcpy(cell_at(images, row), image, length);
    }
}

bool qn_images_put(qn_images *images, uint32_t owner, const qn_buffer *image) {
    if (!qn_images_reserve(images, (size_t)owner + 1, 1)) {
        return false;
    }
    uint8_t *kept = image->data;
    if (images->varies) {
        kept = qn_memory_resize(image->world, NULL, image->length);
        if (kept == NULL) {
            return false;
        }
        memcpy(kept, image->data, image->length);
    }
    qn_images_install(images, owner, kept, image->length);
    return true;
}

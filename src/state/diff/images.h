// The images that were last sent of one item, by a small number for each of their owners.
#ifndef QUOIN_STATE_DIFF_IMAGES_H
#define QUOIN_STATE_DIFF_IMAGES_H

#include "state/wire/buffer.h"

typedef struct qn_images {
    const qn_world *world;
    QN_VECTOR(uint32_t) rows; // by owner, up to its capacity: its cell, counted from one, or zero
    qn_buffer cells;          // each holds an image, or points to it if images vary in length
    size_t cell_size;
    uint32_t free_cell;
    bool varies;
} qn_images;

qn_images qn_images_make(const qn_world *world, const qn_wire *wire);
void qn_images_free(qn_images *images);

// Null if the owner has none.
const uint8_t *qn_images_get(const qn_images *images, uint32_t owner);

// Starts loading the images of entities, unless their slots are in a row.
void qn_images_prefetch(const qn_images *images, const qn_entity *entities, size_t count);

// Makes room for `more` new images, of owners below `owners`.
bool qn_images_reserve(qn_images *images, size_t owners, size_t more);

// Relies on that. An image that varies is a block of the world's, which is taken over.
void qn_images_install(qn_images *images, uint32_t owner, const uint8_t *image, size_t length);

// Reserves, copies and installs.
bool qn_images_put(qn_images *images, uint32_t owner, const qn_buffer *image);

void qn_images_drop(qn_images *images, uint32_t owner);

#endif

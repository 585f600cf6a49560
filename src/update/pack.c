#include "update/pack.h"

#include <assert.h>

// `size` and `packs` are constants, so that each copy is one load and one store.
QN_INLINE void copy_sized(char *packed, qn_strided array, const uint16_t *rows, size_t count,
                          size_t size, bool packs) {
    for (size_t i = 0; i < count; i++) {
        char *field = array.first + rows[i] * array.stride;
        if (packs) {
            memcpy(packed + i * size, field, size);
        } else {
            memcpy(field, packed + i * size, size);
        }
    }
}

QN_INLINE void copy_rows(qn_strided packed, qn_strided array, const uint16_t *rows, size_t count,
                         bool packs) {
    switch (packed.stride) {
    case 1:
        copy_sized(packed.first, array, rows, count, 1, packs);
        break;
    case 2:
        copy_sized(packed.first, array, rows, count, 2, packs);
        break;
    case 4:
        copy_sized(packed.first, array, rows, count, 4, packs);
        break;
    default:
        assert(packed.stride == 8);
        copy_sized(packed.first, array, rows, count, 8, packs);
    }
}

qn_strided qn_pack(char *buffer, qn_strided from, const uint16_t *rows, size_t count) {
    qn_strided packed = {buffer, qn_type_primitive(from.kind)->size, from.kind};
    copy_rows(packed, from, rows, count, true);
    return packed;
}

void qn_unpack(qn_strided to, qn_strided packed, const uint16_t *rows, size_t count) {
    copy_rows(packed, to, rows, count, false);
}

#include "update/run/pack.h"

enum {
    BYTES_AHEAD = 2048
};

// `packs` is a constant, and so are the commonest sizes, so that a copy is a load and a store.
QN_INLINE void copy_sized(char *packed, qn_strided array, qn_picked_rows picked, size_t size,
                          bool packs) {
    size_t stride = array.stride * picked.width;
    for (size_t i = 0; i < picked.count; i++) {
        char *row = array.first + picked.rows[i] * stride;
        if (packs) {
            // The arrays take turns, so the processor does not see that each is read in order.
            // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array's end
            QN_PREFETCH((const void *)((uintptr_t)row + BYTES_AHEAD));
            memcpy(packed + i * size, row, size);
        } else {
            memcpy(row, packed + i * size, size);
        }
    }
}

QN_INLINE void copy_rows(qn_strided packed, qn_strided array, qn_picked_rows picked, bool packs) {
    size_t size = packed.stride * picked.width;
    switch (size) {
    case 4:
        copy_sized(packed.first, array, picked, 4, packs);
        break;
    case 8:
        copy_sized(packed.first, array, picked, 8, packs);
        break;
    case 12:
        copy_sized(packed.first, array, picked, 12, packs);
        break;
    case 16:
        copy_sized(packed.first, array, picked, 16, packs);
        break;
    default:
        copy_sized(packed.first, array, picked, size, packs);
    }
}

qn_strided qn_pack_rows(char *buffer, qn_strided from, qn_picked_rows picked) {
    qn_strided packed = {buffer, qn_type_primitive(from.kind)->size, from.kind};
    copy_rows(packed, from, picked, true);
    return packed;
}

void qn_unpack_rows(qn_strided to, qn_strided packed, qn_picked_rows picked) {
    copy_rows(packed, to, picked, false);
}

#include "type/packed.h"

// Parallel systems may each replace a string of the same pack.
static void let_go(const qn_heap *heap, qn_pack *pack) {
    if (heap->lock != NULL) {
        qn_mutex_lock(heap->lock);
    }
    assert(pack->holders > 0);
    bool was_last = --pack->holders == 0;
    if (heap->lock != NULL) {
        qn_mutex_unlock(heap->lock);
    }
    if (was_last) {
        qn_heap_free(heap, pack);
    }
}

void qn_packer_close(const qn_heap *heap, qn_packer *packer) {
    if (packer->pack != NULL) {
        let_go(heap, packer->pack);
        packer->pack = NULL;
    }
}

bool qn_packer_renew(const qn_heap *heap, qn_packer *packer) {
    qn_packer_close(heap, packer);
    qn_pack *pack = qn_heap_resize(heap, NULL, QN_PACK_SIZE, 1);
    if (pack == NULL) {
        return false;
    }
    pack->holders = 1;
    *packer = (qn_packer){pack, sizeof *pack};
    return true;
}

void qn_packed_free(const qn_heap *heap, const char *string) {
    assert(qn_is_packed(string));
    uint8_t *start = (uint8_t *)string - 1;
    let_go(heap, (qn_pack *)(void *)(start - (size_t)*start * 2));
}

#include "net/server/core/encoder.h"

#define SHARED_PLACES 16384
#define MOST_SHARED_BYTES (4 << 20)

// Two pairs may want one place. The later takes it, which costs only another encoding.
static net_shared_body *place_for(const net_encoder *encoder, uint64_t version, uint64_t base) {
    return &encoder->shared.items[(version + base * 7919) % SHARED_PLACES];
}

bool qn_net_encode_body(net_encoder *encoder, const net_version *base, const net_version *version,
                        bool shares, net_encoding *encoding) {
    const qn_world *world = encoder->world;
    uint64_t base_id = base != NULL ? base->id : 0;
    net_shared_body *shared = NULL;
    if (shares) {
        if (!qn_vector_reserve(world, &encoder->shared, SHARED_PLACES)) {
            return false;
        }
        shared = place_for(encoder, version->id, base_id);
        if (shared->version == version->id && shared->base == base_id &&
            shared->generation == encoder->generation) {
            *encoding = shared->encoding;
            return true;
        }
    }
    size_t cells = (size_t)version->count + (base != NULL ? base->count : 0);
    if (!qn_vector_reserve_more(world, &encoder->bytes, net_delta_bound(cells)) ||
        !qn_vector_reserve_more(world, &encoder->sizes, cells + 1)) {
        return false;
    }
    net_writer out = {.bytes = encoder->bytes.items + encoder->bytes.count};
    uint32_t size_count = qn_net_put_delta(&out, encoder->schema, base, version,
                                           encoder->sizes.items + encoder->sizes.count);
    *encoding =
        (net_encoding){encoder->bytes.count, (uint32_t)out.bits, encoder->sizes.count, size_count};
    encoder->encodings++;
    if (shared != NULL && encoder->bytes.count < MOST_SHARED_BYTES) {
        *shared = (net_shared_body){version->id, base_id, encoder->generation, *encoding};
        encoder->bytes.count += (uint32_t)net_length(&out);
        encoder->sizes.count += size_count;
    }
    return true;
}

void qn_net_encoder_reset(net_encoder *encoder) {
    encoder->generation++;
    encoder->bytes.count = 0;
    encoder->sizes.count = 0;
}

void qn_net_encoder_clear(net_encoder *encoder) {
    qn_memory_free(encoder->world, encoder->shared.items);
    qn_memory_free(encoder->world, encoder->bytes.items);
    qn_memory_free(encoder->world, encoder->sizes.items);
}

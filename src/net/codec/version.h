// A version is an entity's replicated state at one moment. It does not change once it is shared,
// and lasts while it is someone's newest, someone's baseline, or on its way.
#ifndef QUOIN_NET_CODEC_VERSION_H
#define QUOIN_NET_CODEC_VERSION_H

#include "net/codec/schema.h"

// The cells are sections in the order of their items, each after a cell that holds its item and
// length.
typedef struct net_version {
    union {
        uint64_t id; // never used again
        struct net_version *next_spare;
    };
    uint32_t holders;
    uint32_t count;
    uint64_t cells[];
} net_version;

#define NET_POOLED 32
#define NET_LANES 8

// A stack of versions, dealt in turn into several lists. In one list, each version would have to
// come from memory before the next could be asked for.
typedef struct net_spares {
    size_t count;
    net_version *lanes[NET_LANES];
} net_spares;

typedef struct net_pool {
    const qn_world *world;
    net_spares spares[NET_POOLED]; // by the count of cells
    uint64_t last_id;
    size_t bytes; // in use
} net_pool;

QN_INLINE size_t net_version_size(uint32_t count) {
    return sizeof(net_version) + (size_t)count * sizeof(uint64_t);
}

// Most rows are a few cells long, for which a call of memcpy costs more than the copying.
QN_INLINE void net_copy_cells(uint64_t *to, const uint64_t *from, size_t count) {
    if (count > 4) {
        memcpy(to, from, count * sizeof *to);
    } else if (count >= 2) {
        memcpy(to, from, 2 * sizeof *to);
        memcpy(to + count - 2, from + count - 2, 2 * sizeof *to);
    } else if (count == 1) {
        *to = *from;
    }
}

// It takes null. A small version may well lie across two cache lines.
QN_INLINE void net_prefetch_version(const net_version *version) {
    if (version != NULL) {
        QN_PREFETCH(version);
        QN_PREFETCH(version->cells + 3);
    }
}

QN_INLINE net_version *net_take_spare(net_spares *spares) {
    assert(spares->count > 0);
    net_version **lane = &spares->lanes[--spares->count % NET_LANES];
    net_version *version = *lane;
    *lane = version->next_spare;
    net_prefetch_version(*lane);
    return version;
}

QN_INLINE void net_keep_spare(net_spares *spares, net_version *version) {
    net_version **lane = &spares->lanes[spares->count++ % NET_LANES];
    version->next_spare = *lane;
    *lane = version;
}

// Its one holder is the caller.
QN_INLINE net_version *net_version_make(net_pool *pool, const uint64_t *cells, uint32_t count) {
    net_version *version;
    if (QN_LIKELY(count < NET_POOLED && pool->spares[count].count > 0)) {
        version = net_take_spare(&pool->spares[count]);
    } else if ((version = qn_memory_resize(pool->world, NULL, net_version_size(count))) == NULL) {
        return NULL;
    }
    version->id = ++pool->last_id;
    version->holders = 1;
    version->count = count;
    net_copy_cells(version->cells, cells, count);
    pool->bytes += net_version_size(count);
    return version;
}

// These two take null.
QN_INLINE net_version *net_hold(net_version *version) {
    if (version != NULL) {
        version->holders++;
    }
    return version;
}

QN_INLINE void net_release(net_pool *pool, net_version *version) {
    assert(version == NULL || version->holders > 0);
    if (version == NULL || --version->holders > 0) {
        return;
    }
    pool->bytes -= net_version_size(version->count);
    if (version->count < NET_POOLED) {
        net_keep_spare(&pool->spares[version->count], version);
    } else {
        qn_memory_free(pool->world, version);
    }
}

QN_INLINE void net_replace(net_pool *pool, net_version **held, net_version *version) {
    net_release(pool, *held);
    *held = version;
}

void qn_net_pool_clear(net_pool *pool);

QN_INLINE bool net_same_cells(const uint64_t *a, const uint64_t *b, size_t count) {
    size_t i = 0;
    while (i < count && a[i] == b[i]) {
        i++;
    }
    return i == count;
}

QN_INLINE bool net_version_is(const net_version *version, const uint64_t *cells, uint32_t count) {
    return version != NULL && version->count == count &&
           net_same_cells(version->cells, cells, count);
}

// One that is absent has null cells.
typedef struct net_section {
    uint64_t *cells;
    uint32_t length;
    uint32_t item;
} net_section;

QN_INLINE uint64_t net_section_head(uint32_t item, uint32_t length) {
    return (uint64_t)item << 32 | length;
}

QN_INLINE net_section net_section_at(const net_version *version, size_t at) {
    if (version == NULL || at == version->count) {
        return (net_section){NULL, 0, NET_NO_ITEM};
    }
    assert(at < version->count);
    uint64_t head = version->cells[at];
    return (net_section){(uint64_t *)version->cells + at + 1, (uint32_t)head,
                         (uint32_t)(head >> 32)};
}

QN_INLINE net_section net_section_after(const net_version *version, net_section section) {
    return net_section_at(version, (size_t)(section.cells - version->cells) + section.length);
}

#define NET_FOR_SECTIONS(section, version)                                        \
    for (net_section section = net_section_at(version, 0); section.cells != NULL; \
         section = net_section_after(version, section))

QN_INLINE net_section net_find_section(const net_version *version, uint32_t item) {
    NET_FOR_SECTIONS(section, version) {
        if (section.item == item) {
            return section;
        }
    }
    return (net_section){NULL, 0, item};
}

QN_INLINE bool net_same_section(net_section a, net_section b) {
    return (a.cells == NULL) == (b.cells == NULL) && a.length == b.length &&
           net_same_cells(a.cells, b.cells, a.length);
}

// A walk over the items that either of two versions has. Fill in those, of which any may be null.
typedef struct net_pairing {
    const net_version *from;
    const net_version *to;
    size_t from_at;
    size_t to_at;
    net_section old;
    net_section new;
} net_pairing;

QN_INLINE bool net_next_pair(net_pairing *pair) {
    net_section old = net_section_at(pair->from, pair->from_at);
    net_section new = net_section_at(pair->to, pair->to_at);
    // The lower item comes next. A version that lacks it stays where it is.
    pair->old = old.item <= new.item ? old : (net_section){NULL, 0, new.item};
    pair->new = new.item <= old.item ? new : (net_section){NULL, 0, old.item};
    pair->from_at += old.item <= new.item ? 1 + (size_t)old.length : 0;
    pair->to_at += new.item <= old.item ? 1 + (size_t) new.length : 0;
    return pair->new.item != NET_NO_ITEM;
}

// The end of the link, or of the source in an order, that starts at `cells`.
uint64_t *qn_net_pass_link(const net_item *item, uint64_t *cells, net_translate *translate,
                           void *context);

// Whether any section that can refer to entities differs.
bool qn_net_references_differ(const net_schema *schema, const net_version *a, const net_version *b);

// Notes the slots that the version refers to, in place of the source's earlier ones.
bool qn_net_note_references(const net_schema *schema, const net_version *version, bool orders_too,
                            qn_referrers *referrers, uint32_t source);

#endif

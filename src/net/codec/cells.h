// Values as rows of 64-bit cells: quantised, without padding or addresses, and equal at both ends.
// All that compares, keeps or sends a value works on its cells; only this file knows types.
#ifndef QUOIN_NET_CODEC_CELLS_H
#define QUOIN_NET_CODEC_CELLS_H

#include "net/codec/vectors.h"

#define NET_MAX_CELLS (1 << 20) // of an entity
#define NET_VARIES UINT32_MAX

// A type's replicated fields, in the server's order and at this world's offsets. A plan is an
// array of nodes, each followed by those within it.
typedef struct net_node {
    qn_kind kind;
    bool refers;    // to entities, itself or within
    uint32_t span;  // nodes, itself included
    uint32_t cells; // or NET_VARIES
    uint32_t count; // of an array's elements
    size_t offset;
    size_t size;
    double step;
    const qn_type *type;       // not to be read once components have been registered or migrated
    const qn_foreign *foreign; // the type's
} net_node;

#define NET_FOR_FIELDS(field, node) \
    for (const net_node *field = (node) + 1; field < (node) + (node)->span; field += field->span)

// Appends a value's cells. `name` is its component's, for the message of a failure.
bool qn_net_flatten(const qn_world *world, const char *name, const net_node *plan,
                    const void *value, net_cells *cells);

// The same for an array of values, where the number of cells does not vary and space is reserved.
void qn_net_flatten_rows(const net_node *plan, const void *values, size_t count, uint64_t *cells);

// Cells from a peer, yet to be checked, and how many bytes their lists may still take as values.
typedef struct net_unchecked {
    const uint64_t *cells;
    const uint64_t *end;
    size_t allowance;
} net_unchecked;

// Whether they begin with a value, which it moves past.
bool qn_net_check(const net_node *plan, net_unchecked *in);

// The rest take cells that hold a value, and pass `translate` its references but for null ones.
typedef qn_entity net_translate(qn_entity entity, void *context);

// Rewrites the references in place, unless `translate` is null, and returns the end of the value.
uint64_t *qn_net_translate(const net_node *plan, uint64_t *cells, net_translate *translate,
                           void *context);

// What a float's cells stand for, as its field would hold it.
double qn_net_float_in(const net_node *node, const uint64_t *cells);

typedef struct net_inflater {
    const qn_world *world;
    qn_arena *arena;
    net_translate *translate;
    void *context;
} net_inflater;

// Makes a value to be read or copied, never freed: its replicated fields lie in the arena, and it
// borrows the others from `rest`, or from the defaults if that is null. The type is not foreign.
void *qn_net_inflate(const net_inflater *with, const net_node *plan, const uint64_t *cells,
                     const void *rest);

// Overwrites the replicated fields of a live value of a foreign type, which cannot borrow.
bool qn_net_inflate_over(const net_inflater *with, const net_node *plan, const uint64_t *cells,
                         void *value);

#endif

// Inputs by their tick, as cells, and writing one to the entities that take it.
#ifndef QUOIN_NET_REALTIME_INPUTS_H
#define QUOIN_NET_REALTIME_INPUTS_H

#include "net/codec/schema.h"

#include <quoin/realtime.h>

#define NET_INPUT_WINDOW (QN_MAX_PREDICTED_TICKS + 1)

// An input's cells are followed by one more, its lag: its tick less the capture that was on show,
// in parts of a tick. That hardly changes from one input to the next, so it takes few bits.
#define NET_MAX_INPUT_CELLS (QN_MAX_INPUT_NUMBERS + 1)

// Whether the last input stands in for one that is missing so many ticks after it.
QN_INLINE bool net_is_repeated(uint64_t ticks, double step) {
    return ticks <= 1 || (double)ticks * step <= 0.25;
}

// Zeroed, it is empty and suits no type.
typedef struct net_inputs {
    uint32_t fingerprint; // of the type
    uint32_t width;       // the cells of each, with its lag
    net_cells cells;      // for each place, a tick and then its input
} net_inputs;

// The input's item among the schema's messages. Null on failure.
const net_item *qn_net_input_item(const qn_world *world, const net_schema *schema,
                                  qn_component input);

// Makes it suit the type. It is emptied if it held another.
bool qn_net_inputs_suit(const qn_world *world, net_inputs *inputs, const net_item *item);
void qn_net_inputs_empty(net_inputs *inputs);

// The first is null if that tick's input is not there. The second takes the place of another's.
uint64_t *qn_net_inputs_find(const net_inputs *inputs, uint64_t tick);
uint64_t *qn_net_inputs_place(net_inputs *inputs, uint64_t tick);

// Turns floats that are not finite to zero.
void qn_net_input_tame(const net_item *item, uint64_t *cells);

// Sets each bool that is set in `earlier`.
void qn_net_input_latch(const net_item *item, uint64_t *cells, const uint64_t *earlier);

// Gives a row of a batch that input, and marks it only if it differs.
void qn_net_input_write(qn_iter *it, size_t row, const net_item *item, const void *value);

#endif

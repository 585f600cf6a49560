// A simulated link, one way, that loses, repeats, delays and reorders. Link with quoin-net.
//
// The same seed and calls give the same results. `now` is in seconds, on any clock. A link may be
// destroyed before or after its world, and destroying null is ignored.
#ifndef QUOIN_LOSSY_H
#define QUOIN_LOSSY_H

#include "encode.h"

QN_BEGIN_DECLARATIONS

typedef struct qn_lossy qn_lossy;

typedef struct qn_lossy_desc {
    double loss;             // the share of datagrams that is dropped, from 0 to 1
    double repeats;          // the share that arrives twice
    double delay;            // seconds
    double jitter;           // up to so many seconds more, which reorders
    double bytes_per_second; // of the bottleneck; default: no limit
    uint64_t seed;
    double queue_bytes; // that may wait at the bottleneck, which drops more; default: a second's
} qn_lossy_desc;

QN_API qn_lossy *qn_lossy_create(const qn_world *world, const qn_lossy_desc *desc);
QN_API void qn_lossy_destroy(qn_lossy *lossy);

// Changes the conditions for what is sent from now on. The seed is not read.
QN_API qn_status qn_lossy_set(qn_lossy *lossy, const qn_lossy_desc *desc);

// Copies the datagram. It holds 65,536, and drops what comes beyond that.
QN_API qn_status qn_lossy_send(qn_lossy *lossy, double now, qn_bytes datagram);

// Gives the next datagram that has arrived by now. It lasts until the next call of this.
QN_API bool qn_lossy_receive(qn_lossy *lossy, double now, qn_bytes *datagram);

typedef struct qn_lossy_stats {
    uint64_t bytes_carried;     // let into the bottleneck, with those that were then lost
    uint64_t datagrams_dropped; // by its full queue
    double queueing;            // the seconds that a datagram sent now would wait there
} qn_lossy_stats;

// As of the last send or receive.
QN_API qn_lossy_stats qn_lossy_get_stats(const qn_lossy *lossy);

QN_END_DECLARATIONS

#endif

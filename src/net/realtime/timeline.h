// A clock, in ticks, that keeps a measured distance from the local one.
//
// Each sample is a distance that would just have been enough for one datagram. The clock aims at
// nearly the greatest of the recent ones, so it allows for jitter, loss and a slow rate of sending
// alike, and follows a drift. It gets there by running a little fast or slow, and never runs
// backwards. No sample depends on where the clock stands, so it cannot chase itself.
#ifndef QUOIN_NET_REALTIME_TIMELINE_H
#define QUOIN_NET_REALTIME_TIMELINE_H

#include <stdbool.h>
#include <stdint.h>

#define NET_LEAST_STEP 0.001 // seconds in a tick
#define NET_MOST_STEP 1.0
#define NET_TIMELINE_SAMPLES 128
#define NET_TICK_PARTS 256   // a time is sent as so many parts of a tick
#define NET_FAR_SECONDS 0.25 // a clock that is further from its aim jumps, or waits

// Zeroed, it has no samples and does not run.
typedef struct net_timeline {
    double samples[NET_TIMELINE_SAMPLES];
    uint32_t count; // of those that are in use
    uint32_t next;
    uint32_t far_below; // samples in a row that were far below the distance
    double distance;
    bool is_running;
    double position;
    double moved_at; // on the local clock
} net_timeline;

// Here `far` is NET_FAR_SECONDS in ticks.
void qn_net_timeline_sample(net_timeline *timeline, double distance, double far);

// Moves it on to the local time `now`, at which it should be at `aim`. True if it has jumped.
bool qn_net_timeline_move(net_timeline *timeline, double now, double aim, double far);

// At a slow rate of ticks, a few of them are not far yet.
static inline double net_far_ticks(double step) {
    return NET_FAR_SECONDS / step > 4 ? NET_FAR_SECONDS / step : 4;
}

#endif

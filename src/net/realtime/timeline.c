#include "net/realtime/timeline.h"

#include <math.h>

#define MOST_IGNORED 2 // of the greatest samples, so that one stall costs nothing afterwards
#define MOST_SLEW 0.1  // the share by which it may run fast or slow
#define LOW_IN_A_ROW 8 // such samples mean that the earlier ones are of another link

static double nearly_greatest(const net_timeline *timeline) {
    double greatest[MOST_IGNORED + 1];
    for (uint32_t rank = 0; rank <= MOST_IGNORED; rank++) {
        greatest[rank] = -INFINITY;
    }
    for (uint32_t i = 0; i < timeline->count; i++) {
        double sample = timeline->samples[i];
        for (uint32_t rank = 0; rank <= MOST_IGNORED; rank++) {
            if (sample > greatest[rank]) {
                double displaced = greatest[rank];
                greatest[rank] = sample;
                sample = displaced;
            }
        }
    }
    // While there are few samples, none can be spared.
    uint32_t ignored = timeline->count / 32;
    return greatest[ignored < MOST_IGNORED ? ignored : MOST_IGNORED];
}

// Keeps only the newest `count` samples.
static void forget_older(net_timeline *timeline, uint32_t count) {
    double kept[LOW_IN_A_ROW];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = timeline->next + NET_TIMELINE_SAMPLES - count + i;
        kept[i] = timeline->samples[place % NET_TIMELINE_SAMPLES];
    }
    for (uint32_t i = 0; i < count; i++) {
        timeline->samples[i] = kept[i];
    }
    timeline->count = count;
    timeline->next = count;
}

void qn_net_timeline_sample(net_timeline *timeline, double distance, double far) {
    bool is_far_below = timeline->count > 0 && distance < timeline->distance - far;
    timeline->far_below = is_far_below ? timeline->far_below + 1 : 0;
    timeline->samples[timeline->next] = distance;
    timeline->next = (timeline->next + 1) % NET_TIMELINE_SAMPLES;
    if (timeline->count < NET_TIMELINE_SAMPLES) {
        timeline->count++;
    }
    if (timeline->far_below == LOW_IN_A_ROW) {
        forget_older(timeline, LOW_IN_A_ROW);
        timeline->far_below = 0;
    }
    timeline->distance = nearly_greatest(timeline);
}

bool qn_net_timeline_move(net_timeline *timeline, double now, double aim, double far) {
    double elapsed = now - timeline->moved_at;
    double error = aim - (timeline->position + elapsed);
    timeline->moved_at = now;
    if (!timeline->is_running) {
        timeline->is_running = true;
        timeline->position = aim;
        return true;
    }
    if (error > far || elapsed > far) {
        timeline->position = fmax(timeline->position, aim);
        return true;
    }
    if (error >= -far) {
        // A small error dies away smoothly, with `far` for its time constant.
        double slew = fmax(-MOST_SLEW, fmin(error / far, MOST_SLEW));
        timeline->position += elapsed * (1 + slew);
    }
    return false;
}

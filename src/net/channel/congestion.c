#include "net/channel/congestion.h"

#include "net/codec/vectors.h"

#include <math.h>

#define FIRST_WINDOW (32.0 * QN_MAX_DATAGRAM) // for a link whose limit is not known
#define LEAST_WINDOW (2.0 * QN_MAX_DATAGRAM)
#define FIRST_TRIP 0.1 // seconds, like the next five
#define FIRST_PERIOD (1.0 / 60)
#define SHORT_QUEUE 0.02  // beyond what the frames explain
#define STANDING_TIME 0.2 // for which a longer one must last
#define STALL_TIME 0.25   // without an acknowledgement
#define REST_TIME 3.0     // without being held back, after which the link's limit is forgotten
#define STALL_DATAGRAMS 4 // acknowledged at once, which a link that is merely slow does not do

#define JITTER_SPAN 4 // the range of round trips, in mean differences of one from the next
#define LOSS_BYTES (32 * QN_MAX_DATAGRAM) // over which the share that is lost is taken
#define MOST_LOSS 0.2

#define STARTUP_GAIN 2.77
#define TRAIN_BYTES (UINT64_C(4) * QN_MAX_DATAGRAM) // the fewest whose spacing gives a rate
#define STARTUP_ROUNDS 3                            // without a gain
#define PROBE_GAIN 1.25
#define PROBE_ROUNDS 2 // what one round sends is measured in the next
#define DRAIN_GAIN 0.75
#define DRAIN_ROUNDS 3
#define CRUISE_ROUNDS 5
#define PROBED_MORE 1.08 // what a probe must find to go on

void qn_net_congestion_reset(net_congestion *model, double now) {
    *model = (net_congestion){.least_trip = FIRST_TRIP,
                              .write_period = FIRST_PERIOD,
                              .ack_period = FIRST_PERIOD,
                              .acked_at = now,
                              .stalled_until = now,
                              .credit = LEAST_WINDOW,
                              .written_at = now,
                              .held_at = now};
}

// How much longer than the least a round trip may be without a queue. A datagram waits for the
// other end's frame and its acknowledgement for this end's, or else the link itself is unsteady.
static double slack(const net_congestion *model) {
    return QN_MAX(model->write_period + model->ack_period, JITTER_SPAN * model->jitter);
}

static double on_its_way(const net_congestion *model) {
    assert(model->passed <= model->sent);
    return (double)(model->sent - model->passed);
}

double qn_net_congestion_rate(const net_congestion *model) {
    if (model->knows_limit) {
        return model->rate;
    }
    return QN_MAX(model->rate, FIRST_WINDOW / (model->least_trip + slack(model)));
}

static double window(const net_congestion *model) {
    double trip = model->least_trip + slack(model);
    if (model->phase == NET_PROBE_RTT) {
        return LEAST_WINDOW;
    }
    if (model->phase == NET_STARTUP) {
        return QN_MAX(2 * model->rate * trip, model->knows_limit ? LEAST_WINDOW : FIRST_WINDOW);
    }
    double headroom = QN_MAX(model->least_trip / 5, SHORT_QUEUE);
    double bytes = model->rate * (trip + headroom);
    // The last datagram to leave reaches past the window. On a slow link, only a probe may do so.
    if (model->phase != NET_PROBE_UP) {
        bytes -= QN_MAX_DATAGRAM;
    }
    return QN_MAX(bytes, LEAST_WINDOW);
}

static double pace(const net_congestion *model) {
    static const double gains[] = {[NET_STARTUP] = STARTUP_GAIN,
                                   [NET_DRAIN] = DRAIN_GAIN,
                                   [NET_CRUISE] = 1,
                                   [NET_PROBE_UP] = PROBE_GAIN,
                                   [NET_PROBE_RTT] = 1};
    double trip = model->least_trip + slack(model);
    double least = LEAST_WINDOW / trip;
    // A probe of less than a datagram or two would find nothing.
    if (model->phase == NET_PROBE_UP) {
        least += model->rate;
    }
    return QN_MAX(gains[model->phase] * qn_net_congestion_rate(model), least);
}

double qn_net_congestion_room(const net_congestion *model) {
    return QN_MIN(model->credit, window(model) - on_its_way(model));
}

static void enter(net_congestion *model, net_phase phase) {
    model->phase = phase;
    model->rounds = 0;
    model->plateau = model->rate;
    model->round = (net_round){.end = model->sent};
}

// A gap is the period, or else a pause. So the estimate falls quickly and rises slowly.
static void time_period(double *period, double gap) {
    if (gap > 0) {
        *period += (QN_MIN(gap, STALL_TIME) - *period) / (gap < *period ? 2 : 8);
    }
}

void qn_net_congestion_begin(net_congestion *model, double now) {
    double elapsed = now - model->written_at;
    time_period(&model->write_period, elapsed);
    model->written_at = now;
    // A sender that has long had little to say has not tried the link, and starts as a new one
    // would, but with the rate that it knows.
    if (model->knows_limit && now - model->held_at > REST_TIME && !model->queue.is_open) {
        model->knows_limit = false;
        enter(model, NET_STARTUP);
    }
    // Credit that was not used is not saved up, or the next burst would make a queue.
    double rate = pace(model);
    double most = QN_MAX(rate * QN_MAX(elapsed, FIRST_PERIOD), LEAST_WINDOW);
    model->credit = QN_MIN(model->credit + rate * elapsed, most);
}

void qn_net_congestion_end(net_congestion *model) {
    if (qn_net_congestion_room(model) > 0) {
        model->app_limited_until = model->sent + 1;
    } else {
        model->held_at = model->written_at;
    }
}

net_departure qn_net_congestion_send(net_congestion *model, double now, size_t length) {
    // The time for which the link was idle is no part of a rate.
    if (model->sent == model->passed) {
        model->delivered_at = model->first_sent_at = now;
    }
    net_departure departure = {.sent_at = now,
                               .delivered_at = model->delivered_at,
                               .first_sent_at = model->first_sent_at,
                               .delivered = model->delivered,
                               .sent = model->sent + length,
                               .ahead = (uint32_t)on_its_way(model),
                               .length = (uint16_t)length,
                               .is_app_limited = model->passed < model->app_limited_until};
    model->sent += length;
    model->credit -= (double)length;
    return departure;
}

void qn_net_congestion_pass(net_congestion *model, double now, const net_departure *newest,
                            uint32_t count) {
    double gap = now - model->acked_at;
    if (gap > STALL_TIME && count >= STALL_DATAGRAMS) {
        model->stalled_until = now;
        model->queue.is_open = false;
    } else {
        time_period(&model->ack_period, gap);
    }
    model->acked_at = now;
    model->passed = QN_MAX(model->passed, newest->sent);
}

static void set_rate(net_congestion *model, double rate) {
    for (size_t i = 0; i < NET_RATE_ROUNDS; i++) {
        model->rates[i] = rate;
    }
    model->rate = rate;
}

static void sample_rate(net_congestion *model, double now, const net_departure *newest) {
    double bytes = (double)(model->delivered - newest->delivered);
    double frame = QN_MAX(model->write_period, model->ack_period);
    double seconds = QN_MAX(now - newest->delivered_at, frame);
    model->round.bytes += bytes;
    model->round.seconds += seconds;
    model->round.is_full |= !newest->is_app_limited;
    // The start cannot wait for a round's mean. Acknowledgements can come closer together than the
    // datagrams left, so for a single sample the longer time counts.
    if (model->phase == NET_STARTUP) {
        seconds = QN_MAX(seconds, newest->sent_at - newest->first_sent_at);
        model->rate = QN_MAX(model->rate, bytes / seconds);
    }
}

// A round that does not fill the link delivers less than the link could. But what one header
// acknowledges is a train, which arrived within the `gap` since the last header. After a pause it
// took only the time beyond a bare round trip, which is known to within a frame. It is never taken
// to have arrived faster than it left.
static void sample_train(net_congestion *model, double now, double gap, net_delivery delivery) {
    if (model->phase != NET_STARTUP || model->knows_limit || delivery.bytes < TRAIN_BYTES) {
        return;
    }
    double beyond = now - delivery.oldest->sent_at - model->least_trip;
    double arriving = QN_MIN(gap, beyond + model->write_period);
    double leaving =
        QN_MAX(delivery.newest->sent_at - delivery.oldest->sent_at, model->write_period);
    model->rate = QN_MAX(model->rate, (double)delivery.bytes / QN_MAX(arriving, leaving));
}

static void forget_oldest_rate(net_congestion *model) {
    model->rate = 0;
    for (size_t i = 0; i < NET_RATE_ROUNDS; i++) {
        model->rate = QN_MAX(model->rate, model->rates[i]);
    }
    model->rate_at = (model->rate_at + 1) % NET_RATE_ROUNDS;
    model->rates[model->rate_at] = 0;
}

static void end_startup_round(net_congestion *model) {
    if (model->rate >= model->plateau * PROBE_GAIN) {
        model->plateau = model->rate;
        model->rounds = 0;
    } else if (model->rounds >= STARTUP_ROUNDS) {
        model->knows_limit = true;
        enter(model, NET_DRAIN);
    }
}

// A link that gives more twice in a row may have much more to give.
static void end_probe(net_congestion *model) {
    if (model->rate < model->plateau * PROBED_MORE) {
        enter(model, NET_DRAIN);
        return;
    }
    model->gains++;
    enter(model, model->gains < 2 ? NET_PROBE_UP : NET_STARTUP);
}

// A round in which the game had little to say tells nothing of the link, and does not count.
static void end_round(net_congestion *model) {
    net_round round = model->round;
    model->round = (net_round){.end = model->sent};
    // Each sample may be off by a frame, so the best of them would always be too high.
    double mean = round.seconds > 0 ? round.bytes / round.seconds : 0;
    model->rates[model->rate_at] = QN_MAX(model->rates[model->rate_at], mean);
    model->rate = QN_MAX(model->rate, mean);
    if (!round.is_full || model->phase == NET_PROBE_RTT) {
        return;
    }
    forget_oldest_rate(model);
    model->rounds++;
    if (model->phase == NET_STARTUP) {
        end_startup_round(model);
    } else if (model->phase == NET_DRAIN && model->rounds >= DRAIN_ROUNDS) {
        enter(model, NET_CRUISE);
    } else if (model->phase == NET_CRUISE && model->rounds >= CRUISE_ROUNDS) {
        model->gains = 0;
        enter(model, NET_PROBE_UP);
    } else if (model->phase == NET_PROBE_UP && model->rounds >= PROBE_ROUNDS) {
        end_probe(model);
    }
}

// The delay is not of this end's making, so whatever was cut for it is given back.
static void accept_longer_path(net_congestion *model) {
    model->least_trip = model->queue.least_trip;
    if (model->is_cut) {
        model->is_cut = false;
        set_rate(model, model->uncut_rate);
        model->knows_limit = model->knew_limit;
        enter(model, model->knows_limit ? NET_CRUISE : NET_STARTUP);
    }
}

// While a queue stands the link is never idle, so what it delivers meanwhile is its rate.
static void cut_rate(net_congestion *model, double now) {
    bool is_again = model->is_cut;
    if (!is_again) {
        model->uncut_rate = model->rate;
        model->knew_limit = model->knows_limit;
    }
    double delivered = (double)(model->delivered - model->queue.delivered);
    set_rate(model, QN_MIN(model->rate, delivered / (now - model->queue.since)));
    model->is_cut = true;
    model->cut_at = model->sent;
    model->knows_limit = true;
    model->held_at = now;
    enter(model, is_again ? NET_PROBE_RTT : NET_DRAIN);
}

// A link whose queue is short shows that it is full only by dropping what it cannot carry.
static void watch_loss(net_congestion *model, double now) {
    uint64_t passed = model->passed - model->loss_passed;
    if (passed < LOSS_BYTES) {
        return;
    }
    double arrived = (double)(model->delivered - model->loss_delivered) / (double)passed;
    model->loss_passed = model->passed;
    model->loss_delivered = model->delivered;
    if (arrived >= 1 - MOST_LOSS) {
        return;
    }
    model->held_at = now;
    model->round.is_full = true;
    if (model->phase == NET_STARTUP) {
        model->knows_limit = true;
        enter(model, NET_DRAIN);
    }
}

static void watch_queue(net_congestion *model, double now, const net_departure *newest) {
    net_standing_queue *queue = &model->queue;
    double trip = now - newest->sent_at;
    if (trip <= model->least_trip + slack(model) + SHORT_QUEUE) {
        queue->is_open = false;
        model->is_cut = false;
        if (model->phase == NET_PROBE_RTT) {
            enter(model, NET_CRUISE);
        }
        return;
    }
    if (newest->sent <= model->cut_at) {
        return;
    }
    // Two long round trips in a row end a search for more. The first of all goes on, as it has yet
    // to learn how unsteady the link is.
    bool is_searching = model->phase == NET_PROBE_UP || model->phase == NET_STARTUP;
    if (queue->is_open && is_searching && model->knows_limit) {
        enter(model, NET_DRAIN);
    }
    if (!queue->is_open) {
        *queue = (net_standing_queue){true, now, trip, model->delivered, 0};
    }
    queue->least_trip = QN_MIN(queue->least_trip, trip);
    queue->most_ahead = QN_MAX(queue->most_ahead, newest->ahead);
    if (now - queue->since < STANDING_TIME) {
        return;
    }
    if (queue->most_ahead <= LEAST_WINDOW) {
        accept_longer_path(model);
    } else {
        cut_rate(model, now);
    }
    queue->is_open = false;
}

void qn_net_congestion_deliver(net_congestion *model, double now, net_delivery delivery) {
    const net_departure *newest = delivery.newest;
    double trip = now - newest->sent_at;
    double gap = now - model->delivered_at;
    if (model->delivered == 0) {
        model->least_trip = model->last_trip = trip;
    }
    model->least_trip = QN_MIN(model->least_trip, trip);
    model->delivered += delivery.bytes;
    model->delivered_at = now;
    model->first_sent_at = QN_MAX(model->first_sent_at, newest->sent_at);
    if (newest->sent_at < model->stalled_until) {
        return;
    }
    model->jitter += (QN_MIN(fabs(trip - model->last_trip), STALL_TIME) - model->jitter) / 16;
    model->last_trip = trip;
    // What left before a cut was measured against the faster link that there was.
    if (newest->sent > model->cut_at) {
        sample_rate(model, now, newest);
    }
    if (newest->sent > model->round.end) {
        end_round(model);
    }
    watch_queue(model, now, newest);
    watch_loss(model, now);
    sample_train(model, now, gap, delivery);
    double carried = model->rate * (model->least_trip + slack(model) / 2);
    if (model->phase == NET_DRAIN && on_its_way(model) <= carried) {
        enter(model, NET_CRUISE);
    }
}

#include "net/channel/channel.h"

#include <math.h>

#define DEFAULT_RATE 1000000 // bytes a second
#define DEFAULT_TIMEOUT 10   // seconds

bool qn_net_channel_init(net_channel *channel, const qn_world *world, bool is_server, double rate,
                         double timeout) {
    if (!(rate >= 0) || !isfinite(rate) || !(timeout >= 0)) {
        qn_fail(world, QN_ERROR_INVALID, "%s",
                timeout >= 0 ? "bytes_per_second must be finite and not negative"
                             : "the timeout must not be negative");
        return false;
    }
    channel->world = world;
    channel->is_server = is_server;
    channel->rate = rate > 0 ? rate : DEFAULT_RATE;
    channel->timeout = timeout > 0 ? timeout : DEFAULT_TIMEOUT;
    channel->credit = QN_MAX_DATAGRAM;
    qn_net_channel_reset(channel, 0, false);
    return true;
}

void qn_net_channel_reset(net_channel *channel, uint32_t connection, bool keeps_unsent) {
    const qn_world *world = channel->world;
    if (!keeps_unsent || channel->connection != 0) {
        qn_net_stream_clear(world, &channel->streams[NET_CONTROL]);
        qn_net_fragments_drop(world, &channel->unreliable_in, channel->unreliable_in.count);
        qn_net_fragments_drop(world, &channel->unreliable_out, channel->unreliable_out.count);
        qn_memory_free(world, channel->unreliable_in.items);
        qn_memory_free(world, channel->unreliable_out.items);
        channel->unreliable_in = channel->unreliable_out = (net_fragments){0};
    }
    qn_net_stream_resend(&channel->streams[NET_GAME]);
    memset(channel->received, 0, sizeof channel->received);
    memset(channel->told, 0, sizeof channel->told);
    qn_memory_free(world, channel->flights);
    channel->flights = NULL;
    channel->flight_count = 0;
    qn_net_congestion_reset(&channel->congestion, channel->now);
    channel->connection = connection;
    channel->heard_at = channel->now;
    channel->spread = 0.1;
    channel->reorders = false;
    channel->news = 1;
    channel->next = channel->oldest = 1;
    channel->acked = channel->newest = 0;
    channel->stats.round_trip = channel->stats.link_rate = 0;
    channel->stats.connections += connection != 0;
}

bool qn_net_channel_set_time(net_channel *channel, double now) {
    if (!isfinite(now)) {
        qn_fail(channel->world, QN_ERROR_INVALID, "the time must be a finite number");
        return false;
    }
    if (!channel->has_clock) {
        channel->now = channel->heard_at = channel->sent_at = channel->credited_at = now;
        qn_net_congestion_reset(&channel->congestion, now);
        channel->has_clock = true;
    }
    channel->now = QN_MAX(now, channel->now);
    return true;
}

bool qn_net_channel_has_expired(const net_channel *channel) {
    return channel->now - channel->heard_at > channel->timeout ||
           channel->next >= NET_LAST_SEQUENCE - NET_SEQUENCES;
}

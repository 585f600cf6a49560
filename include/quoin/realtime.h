// Prediction, interpolation and lag compensation, from one declaration that a server and its
// clients both make. Link with quoin-net. docs/guides/prediction.md is the guide.
//
// The rules of net.h hold here too.
#ifndef QUOIN_REALTIME_H
#define QUOIN_REALTIME_H

#include "net.h"
#include "random.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_INTERPOLATED 8         // components
#define QN_MAX_INTERPOLATED_FLOATS 16 // in one of them
#define QN_MAX_INPUT_NUMBERS 64       // in an input
#define QN_MAX_PREDICTED_TICKS 255    // that a client runs beyond what it has heard

// Declaring registers these two. Register them yourself if a system needs them sooner.

// Its entity's owner predicts it, and nobody else is sent this component. The server adds it to
// each owned entity that has the input.
//
// To predict a spawn, give it this in the shared set, with `by` a predicted entity such as the one
// that fired. It gets that one's owner, and the client's becomes the copy of the server's. Several
// by one entity in one tick are paired by `number`, and then in order. After the tick, `by` is
// null, and `key` tells the entity from the owner's others, the same at both ends.
QN_COMPONENT(NetPredicted, (qn_entity, by), (uint32_t, number), (uint64_t, key));

// A resource, which is never sent: the tick that the shared set runs, or last ran. It has the same
// number at both ends. `replaying` holds while a client takes ticks back and runs them again.
QN_COMPONENT(NetTick, (uint64_t, number), (bool, replaying));

// A replicated component without strings or lists, whose floats move smoothly. Its other fields
// change at their tick.
typedef struct qn_interpolated {
    const char *component;
    // Fields, parted by spaces, such as "yaw" or "pose.turn". Angles are in radians, and turn the
    // short way. The floats of `rotations` are unit quaternions, four at a time.
    const char *angles;
    const char *rotations;
    // If its other floats move further than this in a tick, it jumps. Default: it never does.
    double teleport;
} qn_interpolated;

typedef struct qn_realtime_desc {
    // Both or neither. The input is a registered component without strings, lists or hooks. The set
    // must lie outside the default schedule, as only Quoin may run it; if there is none of that
    // name, it is added, in a schedule of the same name.
    const char *input;
    const char *set;
    // The seconds in a tick. Default: the set's `fixed`. A client without either asks the server.
    double step;
    qn_interpolated interpolated[QN_MAX_INTERPOLATED];

    // Only a server reads this: the most seconds that qn_server_as_seen goes back, up to 2.
    // Default: 0.5. If it is negative, no past is kept.
    double max_lag;

    // Only a client reads these.
    double min_delay; // seconds that interpolation keeps in hand beyond what the link calls for
    double smoothing; // seconds over which a correction fades; default: 0.1; if negative, none
    bool exact;       // predicted entities show their last tick's values, with nothing smoothed
} qn_realtime_desc;

// Each may be called once, outside any step. The input and NetPredicted are then replicated, to
// their entity's owner alone, whatever the server's description says.
QN_API qn_status qn_server_declare(qn_server *server, const qn_realtime_desc *desc);
QN_API qn_status qn_client_declare(qn_client *client, const qn_realtime_desc *desc);

// Writes each peer's input for the next tick to the entities that it owns and that have that
// component, and runs the set once. Call it once a `step`, and capture before the next.
//
// An input that has not arrived is taken to be the last that has, and after a quarter of a second
// the default. A float that is not finite arrives as zero, and an entity that the peer may not see
// as null.
QN_API qn_status qn_server_simulate(qn_server *server);

// Call it once a frame, between reading and writing, on a world that makes its changes at once. It
// corrects the prediction, runs the ticks that are due with this input, and then leaves in the
// world the values to draw. A bool that was true at any call since the last tick is true in the
// next. A zeroed qn_value stands for the default input, or for none.
QN_API qn_status qn_client_advance(qn_client *client, double now, qn_value input);

// Calls `call` while the interpolated floats are as the peer's client showed them when it gave its
// present input, and returns what that returns. Queries and spaces see those values. The entities
// that the peer predicts stay as they are. The floats of one that had yet to appear are NaN, so no
// space finds it. Afterwards each float is put back, unless `call` has changed it.
//
// The time is the client's word, but it never goes backwards, nor beyond `max_lag`. With a null
// peer nothing moves. It may be called in a loop or an exclusive system, but not within itself.
QN_API qn_status qn_server_as_seen(qn_server *server, qn_peer *peer,
                                   qn_status (*call)(void *context), void *context);

// The peer that owns an entity now. Null if none does, which is no failure.
QN_API qn_peer *qn_server_owner(const qn_server *server, qn_entity entity);

// A predicted entity's generator for this tick: the same at both ends, and in every replay. So its
// owner can foresee it. A system that calls this must read NetPredicted and `res NetTick`.
QN_API qn_status qn_random_of_tick(const qn_world *world, qn_entity entity, const char *stream,
                                   qn_random *random);

typedef struct qn_realtime_stats {
    uint64_t tick; // the last that the shared set ran here
    // The server's capture that a client shows, or that qn_server_as_seen would go back to.
    double shown;
    double delay; // the seconds by which that is behind the newest capture known here

    // Of a client.
    double lead;       // the seconds by which `tick` is ahead of the last that it has heard of
    uint64_t replays;  // how often the prediction was wrong
    uint64_t replayed; // the ticks that were run again for that

    // Of a peer.
    uint32_t buffered; // inputs that wait for their tick
    uint64_t missed;   // ticks whose input did not come in time, since its first that did
} qn_realtime_stats;

QN_API qn_realtime_stats qn_client_get_realtime(const qn_client *client);
QN_API qn_realtime_stats qn_peer_get_realtime(const qn_peer *peer);

QN_END_DECLARATIONS

#endif

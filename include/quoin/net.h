// Replication over datagrams that get lost, repeated and reordered. Bytes go in and bytes come out:
// there are no sockets, timers or threads here; transport.h has those. Link with quoin-net.
// docs/guides/replication.md is the guide.
//
// Everything here uses its world's allocator, reports to its error handler, may be destroyed before
// or after it, and is for the stepping thread and no system but an exclusive one. Capturing is not
// for observers, and a client's reading, writing and rewinding need a world that makes its changes
// at once. `now` is in seconds, on any clock. Destroying null is ignored.
#ifndef QUOIN_NET_H
#define QUOIN_NET_H

#include "audience.h"
#include "encode.h"
#include "lossy.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_DATAGRAM 1200

typedef struct qn_server qn_server;
typedef struct qn_peer qn_peer; // a server's end of its connection to one client
typedef struct qn_client qn_client;

typedef struct qn_datagrams {
    const qn_bytes *items;
    size_t count;
} qn_datagrams;

typedef enum qn_net_state {
    QN_NET_CONNECTING, // the client has yet to accept the server's schema
    QN_NET_REFUSED,    // it could not
    QN_NET_JOINING,    // entities are arriving
    QN_NET_JOINED,     // all that was visible at the start has arrived
    QN_NET_TIMED_OUT,  // of a peer; a client goes back to connecting
    QN_NET_CLOSED,     // by qn_peer_close or qn_client_close
} qn_net_state;

// The state in lower case, such as "timed out"; null if there is no such state.
QN_API const char *qn_net_state_name(qn_net_state state);

typedef struct qn_net_stats {
    qn_net_state state;
    uint64_t connections; // how many were begun
    uint64_t undelivered; // reliable messages that were given up
    uint64_t tick;        // the newest capture that this end knows of
    double round_trip;    // in seconds
    uint64_t bytes_sent;
    uint64_t bytes_received;
    uint64_t datagrams_sent;
    uint64_t datagrams_received;
    uint64_t datagrams_lost; // not acknowledged in time
    size_t entities;
    size_t backlog;   // of a peer: the entities that its last write had no room for
    double link_rate; // the bytes a second that the link is taken to carry from this end
    uint64_t number;  // of a peer, for display: from 1, in the order in which they first read
} qn_net_stats;

// The server

// What a client knows the server's entities by. Handles hint at how many entities there have been,
// so a server with secrets gives each client aliases, which count only what that client was sent.
typedef enum qn_naming {
    // Aliases with a `space`, and once the world has NetGroup or NetVisibility, a peer has left
    // group zero, or a capture has found an entity that the filter leaves out.
    QN_NAMING_AUTO,
    QN_NAMING_ALIASES,
    QN_NAMING_HANDLES,
} qn_naming;

// The lists of names end with null.
typedef struct qn_server_desc {
    const char *filter; // as a monitor's; default: every entity. Disabled ones pass like any other.
    // Components, relations, and resources as "res Name". Default: all three, as they come to be
    // registered, but for what is transient or opaque, or has only `not_replicated` fields.
    const char *const *components;
    const char *const *owner_only; // components and relations that go to an entity's owner alone
    const char *const *messages;   // registered types that may be sent, either way
    uint64_t id; // a client that reconnects keeps its entities only if this is the same
    // Registered names to add to `components` or its default, and to take out. To exclude "Name"
    // excludes "res Name" too.
    const char *const *include;
    const char *const *exclude;
    // A component that has been declared a space. With it, a peer sees an entity that has a place
    // there only within the NetSight of one that it owns.
    const char *space;
    double sight_margin; // how far beyond a radius what is seen stays so; default: a tenth of it
    qn_naming naming;
} qn_server_desc;

QN_API qn_server *qn_server_create(qn_world *world, const qn_server_desc *desc);
QN_API void qn_server_destroy(qn_server *server); // with its peers

// Makes it take one more qn_server_destroy to end the server. This is for what uses a server and
// has a destroy call of its own, as a transport does, so that the two can be destroyed in any
// order.
QN_API void qn_server_retain(qn_server *server);

// Begins the next tick, counted from one, with what changed since the last. After a failure peers
// are sent no entities until a capture succeeds, and nothing is lost.
QN_API qn_status qn_server_capture(qn_server *server);

// Gives the key, not zero, under which clients adopt an entity of theirs in place of spawning one.
// It goes with the entity's first record, so set it before the next write. If the entity has an
// owner, no other peer is told the key. It holds until the entity dies.
QN_API qn_status qn_server_set_key(qn_server *server, qn_entity entity, uint64_t key);

typedef struct qn_peer_desc {
    // The ceiling, below which the rate follows the link. Over any stretch of time a peer writes at
    // most this rate's worth, plus a quarter of a second's and one datagram. Default: 1,000,000.
    double bytes_per_second;
    // Seconds of silence after which all that is kept for sending goes, but for reliable messages.
    // Default: 10.
    double timeout;
} qn_peer_desc;

QN_API qn_peer *qn_peer_create(qn_server *server, const qn_peer_desc *desc);
QN_API void qn_peer_destroy(qn_peer *peer);

// Lists the server's peers as far as `capacity` allows, and returns how many it has.
QN_API size_t qn_server_peers(const qn_server *server, qn_peer **peers, size_t capacity);

// Gives what to send now. It lasts until the next write of any peer of this server, and is to be
// sent even after a failure.
QN_API qn_status qn_peer_write(qn_peer *peer, double now, qn_datagrams *datagrams);

// Takes a datagram from the client. One that is refused changes nothing; one that is repeated or
// out of date is ignored, which is no failure.
QN_API qn_status qn_peer_read(qn_peer *peer, double now, qn_bytes datagram);

// When the budget is short, an entity's turn comes by its wait times this. Default: 1. It holds
// until the entity dies.
QN_API qn_status qn_peer_set_priority(qn_peer *peer, qn_entity entity, float priority);

// Says that the world now reflects the client's inputs up to this number, which the game chooses.
// It goes out with the next capture, and qn_client_rewind returns it.
QN_API void qn_peer_set_input(qn_peer *peer, uint64_t input);

QN_API qn_net_stats qn_peer_get_stats(const qn_peer *peer);

// What the peer has written for a component or relation since the schema last changed.
QN_API uint64_t qn_peer_component_bytes(const qn_peer *peer, qn_component component);

// Who sees what

typedef enum qn_visibility {
    QN_VISIBLE_BY_GROUP, // unless an ancestor is shown or hidden
    QN_VISIBLE_ALWAYS,
    QN_VISIBLE_NEVER, // even from its owner
} qn_visibility;

// Each of these writes one of the components of audience.h, which it registers if need be, and
// takes effect at the next write even without a capture. While the world queues changes it is
// queued too; until it is applied no entities are sent, and a capture fails with QN_ERROR_STATE.
QN_API qn_status qn_server_set_group(qn_server *server, qn_entity entity, uint32_t group);
// An owner is sent its entities first, and until it acknowledges them. `owner` may be null.
QN_API qn_status qn_server_set_owner(qn_server *server, qn_entity entity, qn_peer *owner);
QN_API qn_status qn_peer_set_visibility(qn_peer *peer, qn_entity entity, qn_visibility visibility);

// Sets NetSight, which it registers if need be. It takes effect at the next capture.
QN_API qn_status qn_server_set_sight(qn_server *server, qn_entity entity, float radius);

// What the peer's client knows an entity by, for qn_client_entity; and the reverse, for what
// qn_client_remote gives. With aliases, each is null unless the client has the entity or is being
// sent it.
QN_API qn_entity qn_peer_remote(const qn_peer *peer, qn_entity entity);
QN_API qn_entity qn_peer_entity(const qn_peer *peer, qn_entity remote);

// Takes effect at the next write, and outlasts a reconnection. It is no part of the world.
QN_API qn_status qn_peer_set_membership(qn_peer *peer, uint32_t group, bool member);

// The number that stands for the peer in the world; zero for null. It is never sent. By default it
// is made from the time of day, and differs from that of every other peer in any run, so nobody
// inherits what a snapshot gave to another.
QN_API uint64_t qn_peer_id(qn_peer *peer);

// Gives the peer an id of the game's choice, such as an account's number, and with it all that the
// world says of that id. Refused for zero, for the id of another of the server's peers, for a
// default id that the server has given out, and once the peer's id has been asked for or written to
// the world.
QN_API qn_status qn_peer_set_id(qn_peer *peer, uint64_t id);

// The client

typedef struct qn_client_desc {
    bool learn;            // register the types that the world lacks, as the server describes them
    const char *predicted; // a query; once spawned, what matches is written only by a rewind
    uint32_t history;      // versions to keep of each entity, up to 64; default: 16
    uint32_t max_entities; // default: 2^20
    size_t max_bytes;      // for the entities' values and kept versions; default: 256 MiB
    double bytes_per_second; // as a peer's
    double timeout;          // seconds of silence after which it reconnects; default: 10
} qn_client_desc;

QN_API qn_client *qn_client_create(qn_world *world, const qn_client_desc *desc);
QN_API void qn_client_destroy(qn_client *client); // its entities stay
QN_API void qn_client_retain(qn_client *client);  // as qn_server_retain

// As a peer's two calls. Reading changes the world, so observers run, and see a datagram as one
// call; they may ask the client questions, and send. Either call writes what could not be written
// for lack of memory, and makes good a restore, a load or a clear of the world.
// A schema that does not suit the world is QN_ERROR_CONFLICT, and names the component and field.
QN_API qn_status qn_client_write(qn_client *client, double now, qn_datagrams *datagrams);
QN_API qn_status qn_client_read(qn_client *client, double now, qn_bytes datagram);

// Begins a new connection, to the same peer or a new one. Entities keep their handles; those that
// the server no longer shows go once the client has joined. With the same peer, reliable messages
// go on where they stopped, both ways. With a new one, those not yet confirmed are given up.
QN_API qn_status qn_client_reconnect(qn_client *client);

// The client's entity for one of the server's, and the reverse. Null if there is none. `remote` is
// the server's handle, or an alias: see qn_naming and qn_peer_remote.
QN_API qn_entity qn_client_entity(const qn_client *client, qn_entity remote);
QN_API qn_entity qn_client_remote(const qn_client *client, qn_entity local);

QN_API qn_net_stats qn_client_get_stats(const qn_client *client);

// What the client has read for a component or relation since the schema last changed.
QN_API uint64_t qn_client_component_bytes(const qn_client *client, qn_component component);

// Prediction and interpolation

typedef struct qn_rewind {
    uint64_t tick;  // zero if the server has told of none yet
    uint64_t input; // the last that the server had applied by then
} qn_rewind;

// Puts the predicted entities back to the server's values, and despawns predicted spawns that the
// server has not confirmed. One that the game has despawned comes back under a new handle, with the
// copies that died with it. The game then replays its inputs after `input`. The entities that the
// client owns are exactly as they were at `tick`; others are as last heard of by then.
QN_API qn_status qn_client_rewind(qn_client *client, qn_rewind *rewind);

// Offers a live entity for adoption by the server's entity of that key, and returns the one to go
// on with, or null on failure. If the key has a live entity already, that is returned, and `entity`
// is despawned. A `predicted` offer is undone by a rewind, since the replay will make it again.
QN_API qn_entity qn_client_offer(qn_client *client, uint64_t key, qn_entity entity, bool predicted);

typedef struct qn_bracket {
    const void *from; // both last until the next call of qn_client_bracket, read or write
    const void *to;
    uint64_t from_tick;
    uint64_t to_tick;
    double fraction; // of the way between them, from 0 to 1
} qn_bracket;

// Finds the server's values on either side of a tick. Outside what is kept, both are the nearest.
// False if none is kept, which is no failure, and on failure.
#define qn_client_bracket(client, entity, T, tick, bracket) \
    qn_client_bracket_id(client, entity, QN_SIZED_(T), tick, bracket)
QN_API bool qn_client_bracket_id(qn_client *client, qn_entity entity, qn_component component,
                                 size_t size, double tick, qn_bracket *bracket);

// Messages

#define QN_MAX_MESSAGE_BYTES 65536  // encoded
#define QN_MAX_UNRELIABLE_BYTES 512 // encoded

typedef enum qn_delivery {
    QN_SEND_RELIABLE,   // once, and in order
    QN_SEND_UNRELIABLE, // at most once
} qn_delivery;

// qn_peer_send(peer, QN_SEND_RELIABLE, QN(Chat, {"hello"})) queues a message. A peer's reliable
// message waits, with those after it, until the client has each entity that it names, or a later
// capture finds that entity dead or not visible. A reference to an entity that the other end does
// not have arrives as null. It fails with QN_ERROR_LIMIT if a megabyte is waiting already, and with
// QN_ERROR_STATE on a peer that has timed out and on a client that has yet to accept a schema.
QN_API qn_status qn_peer_send(qn_peer *peer, qn_delivery delivery, qn_value message);
QN_API qn_status qn_client_send(qn_client *client, qn_delivery delivery, qn_value message);

// Gives the next message, or false if none is waiting. Its value lasts until the next call on that
// peer or client, or until its type is registered again. A malformed one is reported and dropped,
// and the call goes on to the next.
QN_API bool qn_peer_receive(qn_peer *peer, qn_value *message);
QN_API bool qn_client_receive(qn_client *client, qn_value *message);

// Ends a connection whose other end is gone for good, and gives up the reliable messages that it
// has not confirmed, and any that are sent later. What has arrived can still be received. Nothing
// is read or written any more, unless it is a client and it reconnects.
QN_API void qn_peer_close(qn_peer *peer);
QN_API void qn_client_close(qn_client *client);

// Hands back the next reliable message that was given up, as it was sent, or gives false. The other
// end has not received it, unless it did so at the last moment and its confirmation was lost. Ask
// in every frame: they are kept only until more are given up. Otherwise as the two that receive.
QN_API bool qn_peer_undelivered(qn_peer *peer, qn_value *message);
QN_API bool qn_client_undelivered(qn_client *client, qn_value *message);

// The message's value if it is a T, even a tag, and otherwise null. The sender chooses the type, so
// ask this rather than cast.
#define qn_message_as(message, T) QN_READS_(T, qn_message_as_(message, QN_SIZED_(T)))
QN_INLINE const void *qn_message_as_(qn_value message, qn_component type, size_t size) {
    const void *value = size > 0 ? message.data : "";
    return message.component.id == type.id && message.size == size ? value : NULL;
}

QN_END_DECLARATIONS

#endif

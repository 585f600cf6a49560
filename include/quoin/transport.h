// Replication over UDP, encrypted with DTLS through OpenSSL. Link with quoin-transport.
//
// A listener with a key admits only the holders of its tokens (token.h). One without a key admits
// whoever can reach its port, and its clients cannot tell it from an impostor, so it listens on
// loopback unless told otherwise. docs/guides/transport.md is the guide.
//
// The rules of net.h hold here too, except that OpenSSL takes its own memory from the C library. No
// call blocks, other than to look up a host's name or to read a secret's file. A transport keeps
// its server or client going until it is destroyed itself, so those and the world may be destroyed
// in any order.
#ifndef QUOIN_TRANSPORT_H
#define QUOIN_TRANSPORT_H

#include "net.h"
#include "token.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_REASON 200 // bytes; a longer reason is cut

typedef struct qn_transport qn_transport;

// Who is at the other end.
typedef struct qn_caller {
    const char *user;    // as its token says; empty if the listener has no key
    const char *address; // such as "192.0.2.7:50123" or "[2001:db8::7]:50123"
} qn_caller;

typedef struct qn_transport_desc {
    // "HOST:PORT", or "PORT" for loopback. A host is a name, an IPv4 address, or an IPv6 address in
    // brackets; "[::]" listens on all of both kinds. Listening on port zero takes any that is free.
    const char *address;
    bool insecure;      // allows listening elsewhere than on loopback without a key
    uint32_t max_peers; // of a listener, up to 4,095; default: 64
    // For a listener's peers. A silent client keeps its peer for the timeout, and can resume it
    // meanwhile. At a client, the timeout alone is read, and ends a silent link.
    qn_peer_desc peer;
    const qn_lossy_desc *lossy; // simulates such a link under all that this end sends

    const char *key; // of a listener; at most one of these two
    const char *key_file;
    const char *token; // of a client; the same
    const char *token_file;

    // A listener asks this before it makes a peer, once the token has passed. It returns null to
    // admit the caller, or else the reason, which is copied at once and told to the client. It may
    // use the world, dismiss peers and ask about them, but not receive, send or destroy.
    const char *(*refuse)(const qn_caller *caller, void *context);
    void *context;
    void (*release)(void *context); // once the transport is gone; not if making it fails
} qn_transport_desc;

// Makes a peer of the server for each client that it admits.
QN_API qn_transport *qn_transport_listen(qn_world *world, qn_server *server,
                                         const qn_transport_desc *desc);

// Keeps trying, ever more slowly, and does so again whenever the link is lost. It stops only when
// the server refuses or dismisses it, or it leaves.
QN_API qn_transport *qn_transport_connect(qn_world *world, qn_client *client,
                                          const qn_transport_desc *desc);

// Tells the other ends, and destroys the peers that it made.
QN_API void qn_transport_destroy(qn_transport *transport);

// The port of this end. A client's changes when it connects again, and is zero while it has none.
QN_API uint16_t qn_transport_port(const qn_transport *transport);

// Reads what has arrived, up to 256 datagrams a link, and carries handshakes on. A listener drops a
// client whose datagram is refused, which is no failure.
QN_API qn_status qn_transport_receive(qn_transport *transport, double now);

// Writes every peer, or the client, and sends that. It goes on after a failure, and returns the
// first.
QN_API qn_status qn_transport_send(qn_transport *transport, double now);

typedef struct qn_transport_event {
    qn_peer *peer;      // the transport's, so do not destroy it
    uint32_t seat;      // below `max_peers`, and no other peer's meanwhile
    bool joined;        // or else it has left, and lasts until the next receive
    const char *reason; // why it left; this and the next two last as the peer does
    const char *user;   // these two as in qn_caller
    const char *address;
} qn_transport_event;

// Gives a listener's next event of the last receive, or false. Those who have left come first, and
// a client that resumes makes no event. Set a new peer's groups before the next send.
QN_API bool qn_transport_next(qn_transport *transport, qn_transport_event *event);

// Who is behind one of a listener's peers; the address follows a client that resumes from another.
// Both are null for any other peer, which is no failure.
QN_API qn_caller qn_transport_caller(const qn_transport *transport, const qn_peer *peer);

// Disconnects one of a listener's peers. The next receive reports that it has left. A client that
// is dropped connects again, as a new peer. One that is dismissed hears the reason and stops, and
// its token admits nobody any more, even if it has just left.
QN_API qn_status qn_transport_drop(qn_transport *transport, qn_peer *peer);
QN_API qn_status qn_transport_dismiss(qn_transport *transport, qn_peer *peer, const char *reason);

// Ends a client's link for good, and tells the server why. A listener dismisses all its peers with
// that reason, and admits no more.
QN_API qn_status qn_transport_leave(qn_transport *transport, const char *reason);

typedef enum qn_transport_state {
    QN_TRANSPORT_CONNECTING, // a client has no link, or one that has gone silent
    QN_TRANSPORT_OPEN,       // it hears from its server; or a listener listens
    QN_TRANSPORT_ENDED,      // it was refused or dismissed, or has left, and tries no more
} qn_transport_state;

// The state in lower case; null if there is no such state.
QN_API const char *qn_transport_state_name(qn_transport_state state);

typedef struct qn_transport_stats {
    qn_transport_state state;
    // Why a client is not connected, or why a listener last turned somebody away. It is empty if
    // there is nothing to tell, has no control characters, and lasts until the next call that is
    // not a question.
    const char *reason;
    uint64_t handshakes; // begun; at a listener, with addresses that were proven
    uint32_t pending;    // of those, how many it keeps state for now
    uint64_t resumed;    // the links that took up a peer where another had left it
    uint64_t refused;    // handshakes that ended in a refusal
    uint64_t ignored;    // datagrams that were a stranger's, altered, repeated or too many
} qn_transport_stats;

QN_API qn_transport_stats qn_transport_get_stats(const qn_transport *transport);

QN_END_DECLARATIONS

#endif

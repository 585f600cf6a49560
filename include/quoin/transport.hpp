// Replication over UDP in C++. Link with quoin-transport. transport.h has the rules.
#ifndef QUOIN_TRANSPORT_HPP
#define QUOIN_TRANSPORT_HPP

#include "net.hpp"
#include "transport.h"

namespace quoin {

// It, its server or client, and their world may be destroyed in any order.
class transport : public detail::owning<qn_transport, qn_transport_destroy> {
  public:
    // As qn_transport_event.
    struct event {
        quoin::peer peer;
        uint32_t seat = 0;
        bool joined = false;
        const char *reason = nullptr;

        explicit operator bool() const noexcept {
            return static_cast<bool>(peer);
        }
    };

    transport() noexcept = default;

    // The address is "HOST:PORT", or "PORT" for loopback. It replaces that of `desc`.
    static transport listen(const server &served, text address, qn_transport_desc desc = {}) {
        desc.address = address.c_str();
        return {served.home(), qn_transport_listen(served.home(), served.c_ptr(), &desc)};
    }
    static transport connect(const client &joining, text address, qn_transport_desc desc = {}) {
        desc.address = address.c_str();
        return {joining.home(), qn_transport_connect(joining.home(), joining.c_ptr(), &desc)};
    }

    bool receive(double now) {
        return checks(qn_transport_receive(c_ptr(), now));
    }
    bool send(double now) {
        return checks(qn_transport_send(c_ptr(), now));
    }

    // while (quoin::transport::event next = listener.next_event())
    event next_event() noexcept {
        qn_transport_event next = {};
        if (!qn_transport_next(c_ptr(), &next)) {
            return {};
        }
        return {{home(), next.peer}, next.seat, next.joined, next.reason};
    }
    bool drop(peer dropped) {
        return checks(qn_transport_drop(c_ptr(), dropped.c_ptr()));
    }

    uint16_t port() const noexcept {
        return qn_transport_port(c_ptr());
    }

  private:
    transport(const qn_world *world, qn_transport *made) : owning(world, made) {
    }
};

} // namespace quoin

#endif

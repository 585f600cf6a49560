// Replication in C++. Link with quoin-net. net.h has the rules, and the calls that are not here
// take c_ptr().
#ifndef QUOIN_NET_HPP
#define QUOIN_NET_HPP

#include "cpp/modules.hpp"
#include "net.h"

namespace quoin {

// One that has been received. It lasts until the next call on its peer or client.
class message {
  public:
    message() noexcept = default;
    message(const qn_world *world, qn_value value) noexcept : world_(world), value_(value) {
    }

    // The sender chooses the type, so this is null unless it is a T.
    template <class T> const T *as() const {
        const void *value = qn_message_as_(value_, component_id<T>(), detail::type_of<T>.size);
        const bool fits = value != nullptr && detail::is_known(world_, detail::type_of<T>);
        return fits ? static_cast<const T *>(value) : nullptr;
    }
    explicit operator bool() const noexcept {
        return world_ != nullptr;
    }

  private:
    const qn_world *world_ = nullptr;
    qn_value value_ = {};
};

namespace detail {

// What was written must go out even after a failure, which is raised only then.
template <class Send>
bool send_written(const qn_world *world, qn_status status, qn_datagrams written, Send &send) {
    for (std::size_t i = 0; i < written.count; i++) {
        send(from_c(written.items[i]));
    }
    return check(world, status);
}

} // namespace detail

// A server's end of its connection to one client. The server or its transport owns it.
class peer {
  public:
    peer() noexcept = default;
    peer(const qn_world *world, qn_peer *named) noexcept : world_(world), peer_(named) {
    }

    // Calls `send(byte_span)` for each datagram that is due.
    template <class Send> bool write(double now, Send send) const {
        qn_datagrams written = {};
        const qn_status status = qn_peer_write(peer_, now, &written);
        return detail::send_written(world_, status, written, send);
    }
    // Anyone may send a bad datagram, so that does not throw. It is reported, and gives false.
    bool read(double now, byte_span datagram) const noexcept {
        return qn_peer_read(peer_, now, detail::to_c(datagram)) == QN_OK;
    }

    template <class T> bool send(const T &value, qn_delivery delivery = QN_SEND_RELIABLE) const {
        return detail::claim(qn_native_root_(world_), detail::type_of<T>) &&
               detail::check(world_, qn_peer_send(peer_, delivery, detail::lend(value)));
    }
    // while (quoin::message next = peer.receive())
    message receive() const noexcept {
        qn_value value = {};
        return qn_peer_receive(peer_, &value) ? message(world_, value) : message();
    }
    // The same for the reliable messages that were given up.
    message undelivered() const noexcept {
        qn_value value = {};
        return qn_peer_undelivered(peer_, &value) ? message(world_, value) : message();
    }
    void close() const noexcept {
        qn_peer_close(peer_);
    }

    // What the client knows an entity by, for client::local, and the reverse. Null if nothing.
    entity remote(entity of_server) const noexcept {
        return entity(qn_peer_remote(peer_, of_server));
    }
    entity local(entity known_by) const noexcept {
        return entity(qn_peer_entity(peer_, known_by));
    }

    qn_net_stats stats() const noexcept {
        return qn_peer_get_stats(peer_);
    }
    qn_peer *c_ptr() const noexcept {
        return peer_;
    }
    explicit operator bool() const noexcept {
        return peer_ != nullptr;
    }

  private:
    const qn_world *world_ = nullptr;
    qn_peer *peer_ = nullptr;
};

class server : public detail::owning<qn_server, qn_server_destroy> {
  public:
    server() noexcept = default;
    explicit server(world_ref world, const qn_server_desc &desc = {})
        : owning(world, qn_server_create(world, &desc)) {
    }

    bool capture() {
        return checks(qn_server_capture(c_ptr()));
    }

    // For a program that carries the datagrams itself. A peer lasts until it is dropped, or the
    // server ends.
    peer add_peer(const qn_peer_desc &desc = {}) {
        return {home(), detail::checked(home(), qn_peer_create(c_ptr(), &desc))};
    }
    static void drop(peer dropped) noexcept {
        qn_peer_destroy(dropped.c_ptr());
    }

    bool set_owner(entity owned_entity, peer owner) {
        return checks(qn_server_set_owner(c_ptr(), owned_entity, owner.c_ptr()));
    }
    // The entity's owner sees what is within this radius of it, in the server's `space`.
    bool set_sight(entity eye, float radius) {
        return checks(qn_server_set_sight(c_ptr(), eye, radius));
    }

    using owning::home;
};

class client : public detail::owning<qn_client, qn_client_destroy> {
  public:
    client() noexcept = default;
    explicit client(world_ref world, const qn_client_desc &desc = {})
        : owning(world, qn_client_create(world, &desc)) {
    }

    // These six are as a peer's.
    template <class Send> bool write(double now, Send send) {
        qn_datagrams written = {};
        const qn_status status = qn_client_write(c_ptr(), now, &written);
        return detail::send_written(home(), status, written, send);
    }
    bool read(double now, byte_span datagram) noexcept {
        return qn_client_read(c_ptr(), now, detail::to_c(datagram)) == QN_OK;
    }
    template <class T> bool send(const T &value, qn_delivery delivery = QN_SEND_RELIABLE) {
        return detail::claim(home(), detail::type_of<T>) &&
               checks(qn_client_send(c_ptr(), delivery, detail::lend(value)));
    }
    message receive() noexcept {
        qn_value value = {};
        return qn_client_receive(c_ptr(), &value) ? message(home(), value) : message();
    }
    message undelivered() noexcept {
        qn_value value = {};
        return qn_client_undelivered(c_ptr(), &value) ? message(home(), value) : message();
    }
    void close() noexcept {
        qn_client_close(c_ptr());
    }

    // The client's entity for one of the server's, and the reverse. Null if there is none.
    entity local(entity of_server) const noexcept {
        return entity(qn_client_entity(c_ptr(), of_server));
    }
    entity remote(entity of_client) const noexcept {
        return entity(qn_client_remote(c_ptr(), of_client));
    }

    qn_net_stats stats() const noexcept {
        return qn_client_get_stats(c_ptr());
    }

    using owning::home;
};

} // namespace quoin

#endif

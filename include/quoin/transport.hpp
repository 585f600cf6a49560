// Replication over encrypted UDP in C++. Link with quoin-transport. transport.h has the rules.
#ifndef QUOIN_TRANSPORT_HPP
#define QUOIN_TRANSPORT_HPP

#include "net.hpp"
#include "transport.h"

namespace quoin {

// As in token.h. Without exceptions, the text is empty after a failure.
inline qn_secret make_key(world_ref world) {
    qn_secret key = {};
    detail::check(world, qn_key_make(world, &key));
    return key;
}
inline qn_secret make_token(world_ref world, const qn_secret &key, text user, double seconds = 60) {
    qn_secret token = {};
    const qn_token_desc desc = {key.text, nullptr, user.c_str(), seconds, 0};
    detail::check(world, qn_token_make(world, &desc, &token));
    return token;
}

namespace detail {

template <class Function> struct refusal_closure {
    Function function;
    qn_world *root;

    static const char *call(const qn_caller *caller, void *context) noexcept {
        auto *self = static_cast<refusal_closure *>(context);
        const char *reason = ""; // which refuses, if the function throws
        guarded(self->root, [&] {
            reason = self->function(*caller);
            return QN_OK;
        });
        return reason;
    }

    static void release(void *context) noexcept {
        auto *gone = static_cast<refusal_closure *>(context);
        qn_native_drop_causes_(gone->root);
        delete gone;
    }
};

} // namespace detail

// It, its server or client, and their world may be destroyed in any order.
class transport : public detail::owning<qn_transport, qn_transport_destroy> {
  public:
    // As qn_transport_event.
    struct event {
        quoin::peer peer;
        uint32_t seat = 0;
        bool joined = false;
        const char *reason = nullptr;
        const char *user = nullptr;
        const char *address = nullptr;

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
    // `refuse(const qn_caller &)` returns null to admit, or a reason that outlasts its call. If it
    // throws, the caller is refused and the world's error handler is told.
    template <class Refuse>
    static transport listen(const server &served, text address, qn_transport_desc desc,
                            Refuse refuse) {
        using Closure = detail::refusal_closure<Refuse>;
        desc.address = address.c_str();
        desc.refuse = Closure::call;
        desc.release = Closure::release;
        desc.context = new Closure{std::move(refuse), qn_native_root_(served.home())};
        detail::pending_context context(desc.context, desc.release);
        qn_transport *made = qn_transport_listen(served.home(), served.c_ptr(), &desc);
        const bool is_made =
            context.hand_over(served.home(), made != nullptr ? QN_OK : QN_ERROR_INVALID);
        return is_made ? transport(served.home(), made) : transport();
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
        return {{home(), next.peer}, next.seat, next.joined, next.reason, next.user, next.address};
    }
    bool drop(peer dropped) {
        return checks(qn_transport_drop(c_ptr(), dropped.c_ptr()));
    }
    bool dismiss(peer dismissed, text reason) {
        return checks(qn_transport_dismiss(c_ptr(), dismissed.c_ptr(), reason.c_str()));
    }
    bool leave(text reason = {}) {
        return checks(qn_transport_leave(c_ptr(), reason.c_str()));
    }

    qn_caller caller(peer asked) const noexcept {
        return qn_transport_caller(c_ptr(), asked.c_ptr());
    }
    qn_transport_stats stats() const noexcept {
        return qn_transport_get_stats(c_ptr());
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

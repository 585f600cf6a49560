// Prediction, interpolation and lag compensation in C++. Link with quoin-net. realtime.h has the
// rules. Systems take NetPredicted and NetTick as they do any component.
#ifndef QUOIN_REALTIME_HPP
#define QUOIN_REALTIME_HPP

#include "net.hpp"
#include "realtime.h"

namespace quoin {

// What a server and its clients both declare:
//
//     auto rules = quoin::realtime(1.0 / 60).predict<Keys>("play").interpolate<Position>();
//     rules.declare(server);
//
// It borrows its texts.
class realtime {
  public:
    explicit realtime(double step = 0) noexcept {
        options.step = step;
    }

    template <class Input> realtime &predict(const char *set) noexcept {
        options.input = component_name<Input>();
        options.set = set;
        claims_[QN_MAX_INTERPOLATED] = claim<Input>;
        return *this;
    }
    // `how.component` is not read.
    template <class T> realtime &interpolate(qn_interpolated how = {}) noexcept {
        if (count_ < QN_MAX_INTERPOLATED) {
            how.component = component_name<T>();
            options.interpolated[count_] = how;
            claims_[count_] = claim<T>;
        }
        count_++;
        return *this;
    }

    // These register the types too.
    bool declare(server &end) const {
        return prepare(end.home()) &&
               detail::check(end.home(), qn_server_declare(end.c_ptr(), &options));
    }
    bool declare(client &end) const {
        return prepare(end.home()) &&
               detail::check(end.home(), qn_client_declare(end.c_ptr(), &options));
    }

    qn_realtime_desc options = {};

  private:
    template <class T> static bool claim(qn_world *world) {
        return detail::claim(world, detail::type_of<T>);
    }
    bool prepare(qn_world *world) const {
        if (count_ > QN_MAX_INTERPOLATED) {
            return detail::check(world, qn_fail(world, QN_ERROR_LIMIT,
                                                "at most %d components can be interpolated",
                                                QN_MAX_INTERPOLATED));
        }
        for (bool (*claim_type)(qn_world *) : claims_) {
            if (claim_type != nullptr && !claim_type(world)) {
                return false;
            }
        }
        return true;
    }

    bool (*claims_[QN_MAX_INTERPOLATED + 1])(qn_world *) = {};
    std::size_t count_ = 0;
};

inline bool simulate(server &end) {
    return detail::check(end.home(), qn_server_simulate(end.c_ptr()));
}

template <class Input> bool advance(client &end, double now, const Input &input) {
    return detail::claim(end.home(), detail::type_of<Input>) &&
           detail::check(end.home(), qn_client_advance(end.c_ptr(), now, detail::lend(input)));
}
inline bool advance(client &end, double now) {
    return detail::check(end.home(), qn_client_advance(end.c_ptr(), now, qn_value{}));
}

// Empty if no peer owns it.
inline peer owner_of(const server &end, entity owned_entity) noexcept {
    return {end.home(), qn_server_owner(end.c_ptr(), owned_entity)};
}

// Calls `look()` in the past. If that throws, the world is back in the present by then.
template <class Look> bool as_seen(server &end, peer viewer, Look look) {
    struct past : detail::relay {
        Look *call;
    } visit;
    visit.call = &look;
    const auto enter = [](void *context) noexcept {
        auto *self = static_cast<past *>(context);
        self->run(*self->call);
        return QN_OK;
    };
    const qn_status status = qn_server_as_seen(end.c_ptr(), viewer.c_ptr(), enter, &visit);
    visit.finish();
    return detail::check(end.home(), status);
}

// A predicted entity's generator for this tick.
inline generator generator_of_tick(world_ref world, entity who, text stream) {
    generator made;
    detail::check(world, qn_random_of_tick(world, who, stream.c_str(), made.c_ptr()));
    return made;
}

inline qn_realtime_stats realtime_stats(const client &end) noexcept {
    return qn_client_get_realtime(end.c_ptr());
}
inline qn_realtime_stats realtime_stats(peer end) noexcept {
    return qn_peer_get_realtime(end.c_ptr());
}

} // namespace quoin

#endif

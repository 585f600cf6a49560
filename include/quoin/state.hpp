// Telling in C++ whether two worlds are in the same state. Link with quoin-state. See state.h.
#ifndef QUOIN_STATE_HPP
#define QUOIN_STATE_HPP

#include "cpp/modules.hpp"
#include "state.h"

namespace quoin {

// The same for a C world with the same types. Zero after a failure.
inline uint64_t state_hash(world_ref world) {
    uint64_t hash = 0;
    return detail::check(world, qn_world_hash(world, &hash)) ? hash : 0;
}

// The first difference, if `found`. After a failure `found` is set too.
inline qn_difference compare(world_ref first, world_ref second) {
    qn_difference difference = {};
    // A failure is left with the world that it concerns, so the first one's last error may be old.
    const qn_error before = *qn_last_error(second);
    const qn_status status = qn_world_compare(first, second, &difference);
    if (status != QN_OK) {
        const qn_error *now = qn_last_error(second);
        const bool is_of_second =
            strcmp(before.message, now->message) != 0 || qn_last_error(first)->status != status;
        difference.found = true;
        detail::check(is_of_second ? second : first, status);
    }
    return difference;
}

} // namespace quoin

#endif

// An entity's handle.
#ifndef QUOIN_CPP_ENTITY_HPP
#define QUOIN_CPP_ENTITY_HPP

#include "basics.hpp"

// It is the smallest header that declares std::hash.
#include <typeindex>

namespace quoin {

// Null by default. It has the layout of a qn_entity and converts to one, so it can be compared,
// tested and given to the C calls.
struct entity {
    qn_entity id = 0;

    constexpr entity() noexcept = default;
    constexpr explicit entity(qn_entity handle) noexcept : id(handle) {
    }
    constexpr operator qn_entity() const noexcept {
        return id;
    }
};

} // namespace quoin

template <> struct std::hash<quoin::entity> {
    std::size_t operator()(quoin::entity entity) const noexcept {
        return static_cast<std::size_t>(entity.id ^ entity.id >> 32);
    }
};

#endif

// Mods in a C++ host: scripts that may use only a part of a world. Link with quoin-lua. See mod.h.
#ifndef QUOIN_MOD_HPP
#define QUOIN_MOD_HPP

#include "cpp/modules.hpp"
#include "mod.h"

namespace quoin {

// The world owns the mod, as the module of that name.
//
// load_mod(world, "rain", source, quoin::names_of<Wind>(world), quoin::names_of<Position>(world))
template <std::size_t read_count, std::size_t write_count>
bool load_mod(world_ref world, text mod_name, text source, const names<read_count> &reads,
              const names<write_count> &writes, const qn_mod_limits &limits = {}) {
    qn_mod_desc desc = {};
    desc.name = mod_name.c_str();
    desc.source = source.c_str();
    desc.reads = reads;
    desc.writes = writes;
    desc.limits = limits;
    return detail::check(world, qn_mod_load(world, &desc));
}

} // namespace quoin

#endif

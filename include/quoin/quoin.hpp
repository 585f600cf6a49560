// Quoin for C++17 and later. This header brings in the whole core, and the C API with it.
//
// cpp/world.hpp lists what a world can do, cpp/parameters.hpp what a lambda can ask for, and
// cpp/error.hpp says how calls fail. What is in quoin::detail is no part of the API.
#ifndef QUOIN_QUOIN_HPP
#define QUOIN_QUOIN_HPP

#include "cpp/checkpoint.hpp"
#include "cpp/fields.hpp"
#include "cpp/game_state.hpp"
#include "cpp/history.hpp"
#include "cpp/module.hpp"
#include "cpp/observer.hpp"
#include "cpp/query.hpp"
#include "cpp/random.hpp"
#include "cpp/relation.hpp"
#include "cpp/search.hpp"
#include "cpp/summary.hpp"
#include "cpp/system.hpp"
#include "cpp/update.hpp"
#include "cpp/world.hpp"

#endif

// Paying for a pattern match before it is made.
//
// No hook runs within Lua's matcher, whose backtracking can take years. So the search is first
// rehearsed here, by the same steps, each of which is counted against the mod's limits. Lua's own
// function then does no more work than has been paid for.
#ifndef QUOIN_LUA_MOD_PATTERN_H
#define QUOIN_LUA_MOD_PATTERN_H

#include <lua.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct qn_pattern_search {
    lua_State *L; // for the error of a malformed pattern
    void (*spend)(lua_State *L, uint64_t steps);
    const char *subject;
    size_t subject_length;
    const char *pattern; // without its anchor
    size_t pattern_length;
} qn_pattern_search;

#define QN_NO_MATCH SIZE_MAX

// Where a match that begins at the offset `start` ends, or QN_NO_MATCH.
size_t qn_pattern_rehearse(const qn_pattern_search *search, size_t start);

#endif

// Lua 5.4 scripts in a C++ host. Link with quoin-lua and with Lua itself. lua.h has the rules.
#ifndef QUOIN_LUA_HPP
#define QUOIN_LUA_HPP

#include "cpp/modules.hpp"
#include "lua.h"

#include <lua.hpp>

namespace quoin {

// A Lua state with the standard libraries, in which the world is the global `world`. Ending it
// removes the systems and observers that its scripts added. For other people's code, see mod.hpp.
class lua : public detail::owning<lua_State, lua_close> {
  public:
    lua() noexcept = default;
    explicit lua(world_ref world, const qn_lua_limits &limits = {})
        : owning(world, open(world, limits)) {
    }

    // A script's error is a failure, with Lua's message. `label` stands for the text in that.
    bool run(text source, text label = "=script") {
        const char *code = source.c_str();
        return call(luaL_loadbufferx(c_ptr(), code, strlen(code), label.c_str(), "t"));
    }
    bool run_file(text path) {
        // Opening the file makes Lua strings, which can raise an error.
        lua_pushcfunction(c_ptr(), load_file);
        lua_pushlightuserdata(c_ptr(), const_cast<char *>(path.c_str()));
        return call(lua_pcall(c_ptr(), 1, 1, 0));
    }

    // Whether a script has called `world:stop()`.
    bool has_stopped() const noexcept {
        return qn_lua_has_stopped(c_ptr(), home());
    }

  private:
    static int open_libraries(lua_State *L) {
        luaL_openlibs(L);
        return 0;
    }

    static int load_file(lua_State *L) {
        const char *path = static_cast<const char *>(lua_touserdata(L, 1));
        return luaL_loadfilex(L, path, "t") == LUA_OK ? 1 : lua_error(L);
    }

    // Null after reporting why not.
    static lua_State *open(qn_world *world, const qn_lua_limits &limits) noexcept {
        lua_State *L = luaL_newstate();
        bool has_memory = L != nullptr;
        if (has_memory) {
            lua_pushcfunction(L, open_libraries);
            has_memory = lua_pcall(L, 0, 0, 0) == LUA_OK && qn_lua_set_limits(L, &limits) == QN_OK;
        }
        if (!has_memory) {
            qn_fail(world, QN_ERROR_MEMORY, "cannot open Lua: out of memory");
        } else if (qn_lua_attach(L, world, "world") == QN_OK) {
            return L;
        }
        if (L != nullptr) {
            lua_close(L);
        }
        return nullptr;
    }

    // `result` is that of loading the function on top of the stack.
    bool call(int result) {
        if (result == LUA_OK) {
            result = qn_lua_pcall(c_ptr(), 0, 0);
        }
        if (result == LUA_OK) {
            return true;
        }
        const qn_status status = result == LUA_ERRMEM ? QN_ERROR_MEMORY : QN_ERROR_INVALID;
        qn_fail(home(), status, "%s", lua_tostring(c_ptr(), -1));
        lua_pop(c_ptr(), 1);
        return checks(status);
    }
};

} // namespace quoin

#endif

// Runs each case of the scripts in this folder, in a state and on a world of its own.
#define _POSIX_C_SOURCE 200809L

#include "host.h"

#include <glob.h>
#include <stdio.h>

enum {
    MOST_CASES = 1024
};

typedef struct script_case {
    char name[160];
    char script[1024];
} script_case;

static script_case cases[MOST_CASES];
static struct CMUnitTest tests[MOST_CASES];
static size_t case_count;

static void run_case(void **state) {
    const script_case *chosen = *state;
    fixture test;
    host in;
    fixture_open(&test, NULL);
    host_open(&in, test.world);
    assert_runs(&in, chosen->script);
    host_close(&in);
    fixture_close(&test);
}

static bool list_cases(const char *path) {
    host in;
    host_open(&in, NULL);
    luaL_requiref(in.L, "quoin", luaopen_quoin, false);
    bool listed = luaL_dofile(in.L, path) == LUA_OK && lua_rawlen(in.L, 2) > 0 &&
                  case_count + lua_rawlen(in.L, 2) <= MOST_CASES;
    for (int i = 1; listed && lua_geti(in.L, 2, i) == LUA_TTABLE; i++) {
        script_case *made = &cases[case_count];
        lua_getfield(in.L, -1, "name");
        (void)snprintf(made->name, sizeof made->name, "%s", lua_tostring(in.L, -1));
        (void)snprintf(made->script, sizeof made->script, "dofile[==[%s]==][%d].body(world)", path,
                       i);
        tests[case_count++] = (struct CMUnitTest){made->name, run_case, NULL, NULL, made};
        lua_pop(in.L, 2);
    }
    if (!listed) {
        print_error("%s: %s\n", path, lua_tostring(in.L, -1));
    }
    lua_settop(in.L, 0);
    host_close(&in);
    return listed;
}

int main(void) {
    glob_t found;
    bool listed = glob(QUOIN_SOURCE_DIR "/tests/lua/cases_*.lua", 0, NULL, &found) == 0;
    for (size_t i = 0; listed && i < found.gl_pathc; i++) {
        listed = list_cases(found.gl_pathv[i]);
    }
    globfree(&found);
    return listed ? _cmocka_run_group_tests("scripts", tests, case_count, NULL, NULL) : 1;
}

// Runs the scripts of the folder write_back, which need a working folder of their own.
#include "host.h"
#include "support/folder.h"

static void run(fixture *test, const char *script) {
    host in;
    host_open(&in, test->world);
    assert_runs(&in, script);
    host_close(&in);
}

static void each_case_gives_its_text(void **state) {
    run(*state, "require 'write_back.editing'\n"
                "for _, case in ipairs((require 'write_back.cases')) do\n"
                "  local w <close> = require('quoin').world()\n"
                "  local ok, message = pcall(case.body, w)\n"
                "  assert(ok, case.name .. ': ' .. tostring(message))\n"
                "end");
}

// A refused save ends its seed, so too many of those would leave little tested.
static void random_edits_of_many_styles_load_as_the_world(void **state) {
    run(*state, "assert(require('write_back.random')(1, 24) > 70)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(each_case_gives_its_text),
        WORLD_TEST(random_edits_of_many_styles_load_as_the_world),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}

// The topics are headers, so that what they share is compiled once.
#include "components.hpp"
#include "features.hpp"
#include "queries.hpp"
#include "systems.hpp"

int main() {
    int failures = cmocka_run_group_tests(component_tests, nullptr, nullptr);
    failures += cmocka_run_group_tests(query_tests, nullptr, nullptr);
    failures += cmocka_run_group_tests(system_tests, nullptr, nullptr);
    failures += cmocka_run_group_tests(feature_tests, nullptr, nullptr);
    return failures == 0 ? 0 : 1;
}

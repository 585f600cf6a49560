# The targets are replayed by fuzz/corpus in every build, and become libFuzzer programs under the
# `fuzz` preset.
add_helpers(fuzz_helpers . state_helpers net_helpers transport_helpers quoin::inspect
    PkgConfig::quoin_jansson)

add_executable(fuzz_test_corpus test_corpus.c)
target_link_libraries(fuzz_test_corpus PRIVATE fuzz_helpers)
add_test(NAME fuzz/corpus COMMAND fuzz_test_corpus)

if(QUOIN_SANITIZE MATCHES "fuzzer")
    # Only what the libraries do should guide the search.
    foreach(helpers fuzz_helpers state_helpers net_helpers transport_helpers quoin-test-support)
        target_compile_options(${helpers} PRIVATE -fno-sanitize=fuzzer-no-link)
    endforeach()
    file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/corpus corpus/*)
    foreach(target IN LISTS targets)
        add_executable(fuzz-${target} engine/main.c)
        target_compile_definitions(fuzz-${target} PRIVATE FUZZ_TARGET=fuzz_${target})
        target_link_libraries(fuzz-${target} PRIVATE fuzz_helpers)
        target_link_options(fuzz-${target} PRIVATE -fsanitize=fuzzer)
    endforeach()
endif()

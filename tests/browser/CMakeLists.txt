add_executable(browser_host host.c)
target_link_libraries(browser_host PRIVATE quoin::inspect)

add_test(NAME browser/page
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:quoin-cli> $<TARGET_FILE:browser_host>)
set_tests_properties(browser/page PROPERTIES SKIP_RETURN_CODE 77 PROCESSORS 2)

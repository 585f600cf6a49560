# WebAssembly through Emscripten, under Node, with threads and the host's files.
execute_process(COMMAND em-config EMSCRIPTEN_ROOT
    OUTPUT_VARIABLE emscripten OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(CMAKE_CROSSCOMPILING_EMULATOR node)
# Without this, Quoin's own package.json would make Node take the programs for ES modules.
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/package.json CONTENT "{}")
include(${emscripten}/cmake/Modules/Platform/Emscripten.cmake)
# The libraries that pkg-config names lie outside its root.
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY BOTH)
set(CMAKE_C_FLAGS_INIT -pthread)
# Debian's Emscripten would load a separate module with fetch, which in Node takes no path.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-sSINGLE_FILE -sNODERAWFS -sPROXY_TO_PTHREAD -sEXIT_RUNTIME \
-sINITIAL_MEMORY=1GB -sTOTAL_STACK=8MB")
# Optimising each linked test once more would take longer than all the rest.
set(CMAKE_EXE_LINKER_FLAGS_RELEASE_INIT -O0)

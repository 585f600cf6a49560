# cmocka, xxHash and zstd for a platform that Debian has no packages of them for, from the sources
# in SOURCES. They stay in the build folder, beside their pkg-config files.
cmake_minimum_required(VERSION 3.21)
project(libraries LANGUAGES C)

# The sources come from the archive that this machine's own packages do, and so have their versions.
function(describe package headers libraries)
    execute_process(COMMAND pkg-config --modversion ${package}
        OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    file(CONFIGURE OUTPUT ${package}.pc CONTENT "Name: ${package}\nDescription: ${package}
Version: ${version}\nCflags: -I${SOURCES}/${headers}\nLibs: -L${PROJECT_BINARY_DIR} ${libraries}\n")
endfunction()

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-O1 -w)

add_library(cmocka STATIC ${SOURCES}/cmocka/src/cmocka.c)
target_include_directories(cmocka PRIVATE ${SOURCES}/cmocka/include)
target_compile_definitions(cmocka PRIVATE HAVE_INTTYPES_H HAVE_SIGNAL_H HAVE_STRINGS_H
    HAVE_SNPRINTF HAVE_VSNPRINTF HAVE_GCC_THREAD_LOCAL_STORAGE)
# Without this it declares a uintptr_t of its own, which is not Emscripten's.
target_compile_definitions(cmocka PRIVATE _UINTPTR_T)
describe(cmocka "cmocka/include -D_UINTPTR_T" -lcmocka)

file(GLOB sources ${SOURCES}/libzstd/lib/common/*.c ${SOURCES}/libzstd/lib/*compress/*.c)
add_library(zstd STATIC ${sources})
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM ZSTD_NO_INLINE)
describe(libzstd libzstd/lib -lzstd)

add_library(xxhash STATIC ${SOURCES}/xxhash/xxhash.c)
describe(libxxhash xxhash -lxxhash)

# 64-bit Windows through MinGW, under Wine. Only the tests need this variant's POSIX threads.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -static)
# Windows has no search path in its programs, and the build leaves its DLLs at the top.
set(CMAKE_CROSSCOMPILING_EMULATOR env WINEPATH=${CMAKE_BINARY_DIR} wine)

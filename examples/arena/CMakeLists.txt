find_package(PkgConfig REQUIRED)
add_library(arena-game STATIC
    bot.c client.c game.c horde.c online.c options.c rehearsal.c server.c strike.c)
target_include_directories(arena-game PUBLIC .)
target_compile_definitions(arena-game PUBLIC ARENA_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(arena-game PUBLIC quoin::lua quoin::inspect PkgConfig::quoin_lua5.4 m)

function(add_program name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE arena-game)
    add_dependencies(quoin-examples ${name})
endfunction()

add_program(arena-server serve.c)
add_program(arena-bots bots.c)
add_test(NAME examples/arena-bots COMMAND arena-bots --steps 240 --enemies 400)
add_test(NAME examples/arena-server COMMAND arena-server --steps 5 --listen 0 --inspect 0)
quoin_add_to_suite(threaded examples/arena-bots arena-bots)
quoin_add_to_suite(threaded examples/arena-server arena-server)

# Only the window needs SDL.
pkg_check_modules(arena_sdl QUIET IMPORTED_TARGET sdl2>=2.0.10 SDL2_ttf>=2.0.15)
find_file(ARENA_FONT DejaVuSans-Bold.ttf
    PATHS /usr/share/fonts $ENV{HOME}/Library/Fonts
    PATH_SUFFIXES truetype/dejavu dejavu-sans-fonts dejavu TTF
    DOC "The font of the example game")
if(arena_sdl_FOUND AND ARENA_FONT)
    add_program(arena window/canvas.c window/draw.c window/play.c)
    target_link_libraries(arena PRIVATE PkgConfig::arena_sdl)
    target_compile_definitions(arena PRIVATE ARENA_FONT="${ARENA_FONT}")
    add_test(NAME examples/arena COMMAND arena --steps 45)
    set_tests_properties(examples/arena PROPERTIES
        ENVIRONMENT "SDL_VIDEODRIVER=dummy;SDL_RENDER_DRIVER=software")
    quoin_add_to_suite(threaded examples/arena arena)
endif()

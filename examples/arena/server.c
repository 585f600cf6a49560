#define _POSIX_C_SOURCE 200809L
#include "server.h"
#include "horde.h"
#include "strike.h"

#include <quoin/lua.h>
#include <quoin/snapshot.h>
#include <quoin/space.h>

#include <dirent.h>
#include <fnmatch.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

// A mistake in a system of the rules comes again each step, but is printed once.
static void on_error(const qn_error *error, void *context) {
    server *s = context;
    s->errors++;
    if (strcmp(s->last_error, error->message) != 0) {
        memcpy(s->last_error, error->message, sizeof s->last_error);
        (void)fprintf(stderr, "arena: %s\n", error->message);
        s->has_news = true;
    }
}

static void announce(server *s, const char *text) {
    qn_set_resource(s->game.world, Notice, {text, 2.5f});
    s->last_error[0] = '\0';
}

static bool run_rules(server *s) {
    char path[PATH_SIZE];
    int status = luaL_loadfile(s->rules, path_in(path, s->game.folder, "rules.lua"));
    if (status == LUA_OK) {
        lua_pushstring(s->rules, s->game.folder);
        status = qn_lua_pcall(s->rules, 1, 0);
    }
    if (status != LUA_OK) {
        qn_fail(s->game.world, QN_ERROR_INVALID, "%s", lua_tostring(s->rules, -1));
        lua_pop(s->rules, 1);
    }
    return status == LUA_OK;
}

static void on_level_change(const qn_scene_change *change, void *context) {
    qn_inspector_on_change(change, ((server *)context)->inspector);
}

static void on_level_problem(const qn_scene_problem *problem, void *context) {
    qn_inspector_on_problem(problem, ((server *)context)->inspector);
}

static void on_level_edit(qn_scene scene, qn_status status, void *context) {
    server *s = context;
    qn_inspector_on_reload(scene, status, s->inspector);
    if (status == QN_OK) {
        announce(s, "The level has changed");
    }
}

static bool watch_prefabs(server *s) {
    char path[PATH_SIZE];
    char folder[PATH_SIZE];
    DIR *prefabs = opendir(path_in(folder, s->game.folder, "prefabs"));
    if (prefabs == NULL) {
        return qn_fail(s->game.world, QN_ERROR_IO, "cannot list %s", folder) == QN_OK;
    }
    bool watching = true;
    for (const struct dirent *file; watching && (file = readdir(prefabs)) != NULL;) {
        watching = fnmatch("*.yaml", file->d_name, FNM_PERIOD) != 0 ||
                   qn_watcher_add(s->watcher, path_in(path, folder, file->d_name)) == QN_OK;
    }
    closedir(prefabs);
    return watching;
}

// The rules read the enemies' prefabs, so running them again is all that those need. They may have
// come to read a new one.
static void on_rules_edit(const char *path, void *context) {
    server *s = context;
    const bool reloaded =
        watch_prefabs(s) && qn_prefab_reload(s->game.bullet, NULL) == QN_OK && run_rules(s);
    qn_inspector_note_file(s->inspector, path, reloaded ? NULL : s->last_error);
    if (reloaded) {
        announce(s, "The rules have changed");
    }
}

static bool watch_files(server *s) {
    char path[PATH_SIZE];
    s->watcher = qn_watcher_create(s->game.world, &(qn_watcher_desc){.on_change = on_level_change,
                                                                     .on_problem = on_level_problem,
                                                                     .on_reload = on_level_edit,
                                                                     .on_file = on_rules_edit,
                                                                     .context = s});
    return qn_watcher_add(s->watcher, path_in(path, s->game.folder, "rules.lua")) == QN_OK &&
           qn_watcher_add(s->watcher, path_in(path, s->game.folder, "hearth.lua")) == QN_OK &&
           watch_prefabs(s);
}

static bool open_rules(server *s) {
    lua_State *L = s->rules = luaL_newstate();
    if (L == NULL) {
        return false;
    }
    luaL_openlibs(L);
    return qn_lua_set_limits(L, &(qn_lua_limits){.memory = 64 << 20, .instructions = 10000000}) ==
               QN_OK &&
           qn_lua_attach(L, s->game.world, "world") == QN_OK && run_rules(s);
}

// A peer's id is its seat's number, from one. Everyone sees the level and the players from afar.
static void reveal(qn_iter *it, void *context) {
    (void)context;
    uint64_t everyone[SEATS];
    for (uint32_t number = 0; number < SEATS; number++) {
        everyone[number] = number + 1;
    }
    for (size_t i = 0; i < it->count; i++) {
        qn_set(it->world, it->entities[i], NetVisibility, {.shown = {everyone, SEATS, 0}});
    }
}

static bool open_net(server *s, uint64_t id) {
    qn_world *world = s->game.world;
    QN_REGISTER(world, NetOwner, NetVisibility, NetSight);
    qn_space_create(world, &(qn_space_desc){.component = QN_ID(Position)});
    s->net = qn_server_create(world,
                              &(qn_server_desc){.components = replicated,
                                                .owner_only = (const char *[]){"Gun", NULL},
                                                .messages = (const char *[]){"Save", "Load", NULL},
                                                .space = "Position",
                                                .id = id});
    const qn_system_desc landmarks = {.name = "reveal",
                                      .query =
                                          "Entity, (Rock | Nest | Hearth | Player) !NetVisibility",
                                      .batch = reveal};
    return qn_server_declare(s->net, &declaration) == QN_OK &&
           qn_system_add(world, &landmarks) == QN_OK;
}

bool server_open(server *s, const server_desc *desc) {
    *s = (server){.save_path = desc->save_path};
    qn_world_desc setup = {.threads = desc->threads, .on_error = {on_error, s}, .seed = desc->seed};
    if (!game_open(&s->game, desc->folder, &setup)) {
        return false;
    }
    qn_world *world = s->game.world;
    if (desc->level != NULL) {
        (void)snprintf(s->level, sizeof s->level, "%s", desc->level);
    } else {
        path_in(s->level, desc->folder, "level.yaml");
    }
    qn_set_resource(world, Match, {.wave = desc->wave - 1, .clock = 2, .limit = desc->enemies});
    announce(s, "Guard the hearth");
    if (!open_net(s, desc->seed)) {
        return false;
    }
    if (desc->inspect != NULL) {
        qn_inspector_desc inspect = *desc->inspect;
        inspect.server = s->net;
        s->inspector = qn_inspector_create(world, &inspect);
    }
    return (desc->inspect == NULL || s->inspector != NULL) && horde_add_systems(world) &&
           strike_add_systems(s) &&
           qn_scene_load(world, &(qn_scene_desc){.path = s->level}, NULL) == QN_OK &&
           open_rules(s) && watch_files(s);
}

void server_close(server *s) {
    if (s->rules != NULL) {
        lua_close(s->rules);
    }
    qn_watcher_destroy(s->watcher);
    qn_inspector_destroy(s->inspector);
    qn_server_destroy(s->net);
    game_close(&s->game);
}

// Brings a seat's player into line with whether anyone sits there. The rules equip a new one.
static void take_up(server *s, uint32_t number) {
    qn_world *world = s->game.world;
    seat *place = &s->seats[number];
    qn_query *players = qn_query_of(world, "Player.seat == $seat allow(Disabled)");
    qn_query_bind(players, "seat", qn_scalar_int(number));
    place->player = qn_query_first(players);
    qn_query_destroy(players);
    if (place->peer != NULL) {
        if (place->player == 0) {
            place->player = qn_spawn(world, QN(Player, {.seat = (uint8_t)number}), QN(Command),
                                     QN(NetSight, {SIGHT}));
        }
        qn_enable(world, place->player, true);
        qn_server_set_owner(s->net, place->player, place->peer);
    } else if (place->player != 0) {
        qn_enable(world, place->player, false);
    }
}

void server_seat(server *s, uint32_t number, qn_peer *peer) {
    s->seats[number] = (seat){.peer = peer};
    if (peer != NULL) {
        qn_peer_set_id(peer, number + 1);
    }
    take_up(s, number);
}

void server_save(server *s) {
    if (qn_snapshot_save(s->game.world, s->save_path, &(qn_snapshot_save_desc){.compress = true}) ==
        QN_OK) {
        announce(s, "Saved");
    }
}

// The saved level is still a scene, and so catches up with the edits that were made since.
void server_load(server *s) {
    qn_world *world = s->game.world;
    if (qn_snapshot_load(world, &(qn_snapshot_load_desc){.path = s->save_path, .replace = true}) !=
        QN_OK) {
        return;
    }
    announce(s, "Loaded");
    qn_scene level = {0};
    qn_scenes(world, &level, 1);
    qn_scene_reload(world, level, &(qn_scene_desc){.path = s->level});
    for (uint32_t number = 0; number < SEATS; number++) {
        take_up(s, number);
    }
}

static void listen_to(server *s, qn_peer *peer) {
    for (qn_value message; qn_peer_receive(peer, &message);) {
        if (qn_message_as(message, Save) != NULL) {
            server_save(s);
        } else if (qn_message_as(message, Load) != NULL) {
            server_load(s);
        }
    }
}

// The clients are sent the resource, and so stop predicting in a pause.
static void set_running(qn_world *world, bool running) {
    if (!running) {
        qn_remove_resource(world, Running);
    } else if (qn_get_resource(world, Running) == NULL) {
        qn_set_resource(world, Running);
    }
}

void server_step(server *s, double now) {
    qn_watcher_poll(s->watcher, now);
    qn_inspector_poll(s->inspector, 0);
    for (const seat *place = s->seats; place < s->seats + SEATS; place++) {
        listen_to(s, place->peer);
    }
    const bool running = !s->paused && qn_inspector_take_step(s->inspector);
    set_running(s->game.world, running);
    qn_server_simulate(s->net);
    if (running) {
        qn_inspector_note_step(s->inspector, qn_step(s->game.world, STEP));
    } else if (s->paused) {
        qn_inspector_halt(s->inspector, "the game is paused");
    }
    if (s->has_news) {
        s->has_news = false;
        qn_set_resource(s->game.world, Notice, {s->last_error, 8});
    }
    qn_server_capture(s->net);
}

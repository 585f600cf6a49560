// A host that keeps its world while the game's code, and the layout of its components, change.
//
//     reload LIBRARY...
//
// It plays each build of the game in turn. A real host would wait for the compiler instead, and
// copy each build to a new path, since dlopen hands back the library that is already open under
// one.
#include <quoin/quoin.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef qn_status game_load_function(qn_world *world);

static qn_status load_game(qn_world *world, void *library) {
    void *symbol = library == NULL ? NULL : dlsym(library, "game_load");
    if (symbol == NULL) {
        return qn_fail(world, QN_ERROR_IO, "cannot load the game: %s", dlerror());
    }
    game_load_function *game_load;
    memcpy(&game_load, &symbol, sizeof game_load);
    return game_load(world);
}

// The host has never seen the struct, so it goes by the world's description of it.
static void print_value(const qn_type *type, const char *value) {
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        char text[64];
        qn_scalar_format(field->type, value + field->offset, text, sizeof text);
        printf(" %s=%s", field->name, text);
    }
}

static qn_status print_ships(qn_world *world) {
    qn_query *ships = qn_query_of(world, "Ship Name");
    qn_iter it = qn_query_iter(ships);
    while (qn_next(&it)) {
        const qn_type *type = qn_component_find(world, "Ship", strlen("Ship"))->type;
        for (size_t i = 0; i < it.count; i++) {
            printf("  %s:", qn_read(&it, Name)[i].value);
            print_value(type, qn_iter_item(&it, 0, i));
            printf("\n");
        }
    }
    qn_query_destroy(ships);
    return it.status;
}

static qn_status play(qn_world *world) {
    qn_status status = QN_OK;
    for (int step = 0; step < 4 && status == QN_OK; step++) {
        status = qn_step(world, 0.5F);
    }
    return status == QN_OK ? print_ships(world) : status;
}

static void close_library(void *library) {
    if (library != NULL) {
        dlclose(library);
    }
}

int main(int count, char **arguments) {
    if (count < 2) {
        fprintf(stderr, "usage: reload LIBRARY...\n");
        return 2;
    }
    qn_world *world = qn_world_create(NULL);
    qn_status status = world != NULL ? QN_OK : QN_ERROR_MEMORY;
    void *old = NULL;
    void *library = NULL;
    for (int i = 1; i < count && status == QN_OK; i++) {
        old = library;
        library = dlopen(arguments[i], RTLD_NOW | RTLD_LOCAL);
        status = load_game(world, library);
        if (status == QN_OK) {
            // Only now has the new build replaced every callback of the old one.
            close_library(old);
            old = NULL;
            printf("build %d\n", i);
            status = play(world);
        }
    }
    qn_world_destroy(world);
    close_library(old);
    close_library(library);
    return status != QN_OK;
}

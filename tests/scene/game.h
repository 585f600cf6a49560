// A small game whose level is edited, and played, at random.
#ifndef QUOIN_TESTS_SCENE_GAME_H
#define QUOIN_TESTS_SCENE_GAME_H

#include "loading.h"
#include "support/random.h"

enum {
    LISTED = 9,       // entities that the file may list
    ALL = LISTED + 3, // with those that the game adds
    HOST = ALL,       // as a thing, it holds the resources
    THINGS = ALL + 1,
    NONE = -1,
    LOST = -2, // a reference to something that has no number any more
};

typedef enum list_kind {
    CHILDREN,
    AIMERS,
    LIKERS,
    LIKED,
    LIST_KINDS,
} list_kind;

typedef struct row {
    int count;
    int items[ALL];
} row;

// One entity, in a file or in the world. Others are given by number.
typedef struct thing {
    bool there;
    bool has_pair;
    bool has_ref;
    int a;
    int b;
    int who;
    int parent;
    int aims;
    int likes[ALL]; // weights, or zero
} thing;

typedef struct version {
    thing things[THINGS];
    int keys[LISTED];
    int renamed_from[LISTED]; // or zero
    int rank[LISTED];         // orders siblings, and lists of links
    int extra_fields;         // of the type that the file defines
} version;

// The world at one time.
typedef struct sight {
    thing things[THINGS];
    row lists[THINGS][LIST_KINDS];
    qn_entity handles[THINGS];
    qn_entity references[THINGS]; // also those to the dead
} sight;

typedef struct game {
    fixture test;
    random_source random;
    qn_scene scene;
    qn_entity handles[THINGS]; // some games have no host
    bool unborn[LISTED];
    int events[THINGS];
    int next_key;
    version file;
} game;

bool is_within(const thing *things, int entity, int ancestor);

// One of the first `count` things that is there, or `otherwise`.
int pick(game *g, const thing *things, int count, int otherwise);

// Makes one edit of the game's file, which was `old` when it was last loaded.
void edit_file(game *g, const version *old);
// The caller frees the text.
char *write_version(const version *file);
// What a fresh load would put in a list.
row list_in_file(const version *file, int owner, list_kind kind);

// Without a file, it makes one up.
void open_game(game *g, uint64_t seed, const version *file);
void play(game *g);
void find_handles(game *g);
void observe(const game *g, sight *seen);

// Holds a reload to the rules. Returns whether the game's moves and the file's made a cycle.
bool check_reload(game *g, const version *old, const sight *before, bool resets);

#endif

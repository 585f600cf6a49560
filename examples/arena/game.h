// What the server and its clients both know: the components, and the moves that a client predicts.
#ifndef ARENA_GAME_H
#define ARENA_GAME_H

#include <quoin/prefab.h>
#include <quoin/quoin.h>
#include <quoin/realtime.h>

enum {
    WIDTH = 1600,
    HEIGHT = 900,
    SEATS = 8,
    STEPS_PER_SECOND = 30,
    SIGHT = 800, // how far a player sees enemies, items and the bullets of others
    PATH_SIZE = 4096,
};
#define STEP (1.0f / STEPS_PER_SECOND)
#define POSITION_STEP 0.125f // fine enough for the eye, and a step's movement takes few bits
#define TURN 6.2831853f
#define ROCKS "Position Body, Rock !Enemy !Bullet"

QN_COMPONENT(Position, (float, x), (float, y));
QN_COMPONENT(Offset, (float, x), (float, y)); // from the parent; how a level places things
QN_COMPONENT(Velocity, (float, x), (float, y));
QN_COMPONENT(Body, (float, radius), (uint32_t, colour));
QN_COMPONENT(Health, (float, points), (float, max));
QN_COMPONENT(Enemy, (float, speed), (float, bite), (float, sight));
QN_COMPONENT(Player, (uint8_t, seat), (float, speed), (float, aim));
QN_COMPONENT(Gun, (uint8_t, barrels), (float, power), (uint8_t, reload), (uint8_t, wait));
QN_COMPONENT(Bullet, (float, speed), (float, range), (float, angle), (float, power));
QN_COMPONENT(Item, (qn_string, name), (uint8_t, level), (float, seconds));
QN_TAG(HeldBy); // a relation: a player's inventory is the list of its sources
QN_TAG(Hearth);
QN_TAG(Nest);
QN_TAG(Rock);
QN_COMPONENT(Command, (int8_t, x), (int8_t, y), (uint16_t, aim), (bool, fire)); // a player's input

// Resources
QN_COMPONENT(Match, (int, wave), (int, score), (int, unhatched), (float, clock), (int, limit));
QN_COMPONENT(Notice, (qn_string, text), (float, seconds));
QN_TAG(Running); // absent while the game is paused

// Messages
QN_TAG(Save);
QN_TAG(Load);

// What the server sends, ending with null.
extern const char *const replicated[];

// What is predicted and what is interpolated. Both ends declare it.
extern const qn_realtime_desc declaration;

typedef struct game {
    qn_world *world;
    qn_prefab *bullet;
    const char *folder; // of the level, the prefabs and the rules
} game;

// Makes the world, with the set "play". It must stay where it is. Close it even if this fails.
bool game_open(game *g, const char *folder, const qn_world_desc *desc);
void game_close(game *g);

// Pushes bodies out of the rocks, and keeps them on the field.
void game_confine(qn_query *rocks, Position *at, const Body *body, size_t count);

const char *path_in(char path[PATH_SIZE], const char *folder, const char *name);
float distance(Position a, Position b);

#endif

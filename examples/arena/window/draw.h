// How the game looks: a schedule of systems on the client's world.
#ifndef ARENA_DRAW_H
#define ARENA_DRAW_H

#include "canvas.h"
#include "client.h"

typedef struct view {
    canvas *canvas;
    client *client;
    float time;
    const char *trouble; // why the client is not connected; or empty
} view;

// The view must last as long as the client's world.
bool draw_add_systems(view *v);
void draw_frame(view *v, float dt);

#endif

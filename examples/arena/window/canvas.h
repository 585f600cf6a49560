// A window with a few shapes, which are computed at the start, and text.
#ifndef ARENA_CANVAS_H
#define ARENA_CANVAS_H

#include "game.h"

#include <SDL.h>
#include <SDL_ttf.h>

typedef enum shape {
    GLOW, // adds light
    DISC,
    RING,
    DART,
    SHIP,
    STONE,
    THORNS,
    SHAPES,
} shape;

typedef struct canvas {
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *shapes[SHAPES];
    TTF_Font *fonts[2]; // small and large
} canvas;

// Close it even if this fails.
bool canvas_open(canvas *c);
void canvas_close(canvas *c);

// Colours are 0xRRGGBB, and `alpha` runs from 0 to 1.
void canvas_shape(canvas *c, shape kind, Position at, float radius, float angle, uint32_t colour,
                  float alpha);
void canvas_box(canvas *c, SDL_FRect box, uint32_t colour, float alpha);

typedef struct style {
    uint32_t colour;
    float align; // 0: the text begins at its position; 1: it ends there
    bool large;
} style;

void canvas_text(canvas *c, Position at, style how, const char *format, ...) QN_PRINTF(4, 5);

#endif

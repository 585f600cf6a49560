#include "canvas.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct shade {
    float depth; // inside the outline, in radii
    float light;
} shade;

// A shape fills the square from -1 to 1, and points along x.
static shade shade_of(shape kind, float x, float y) {
    const float r = hypotf(x, y);
    const float angle = atan2f(y, x) + TURN;
    const float facet = floorf(angle * 7 / TURN) * TURN / 7 + TURN / 14;
    const float flat = r * cosf(angle - facet);
    switch (kind) {
    case RING:
        return (shade){0.035f - fabsf(r - 0.94f), 1};
    case DART:
        return (shade){
            fminf(0.4f * (1 - x) - 0.9f * fabsf(y), 0.75f - hypotf(x + 0.05f, y) + fmaxf(x, 0)),
            1 - 0.3f * r};
    case SHIP:
        return (shade){fminf(0.42f * (1 - x) - 0.9f * fabsf(y), x + 0.35f + 0.5f * fabsf(y)),
                       y < 0 ? 1 : 0.75f};
    case STONE:
        return (shade){0.89f - flat, flat < 0.56f ? 0.85f : 0.7f - 0.3f * sinf(facet + 0.6f)};
    case THORNS:
        return (shade){fminf(0.98f - 1.1f * fabsf(angle - facet) - r, r - 0.4f) * 0.6f,
                       1.2f - 0.5f * r};
    default:
        return (shade){0.97f - r, 1};
    }
}

static uint8_t byte(float share) {
    return (uint8_t)(fminf(fmaxf(share, 0), 1) * 255);
}

static SDL_Texture *make_shape(SDL_Renderer *renderer, shape kind) {
    const int size = kind == DART ? 24 : kind == SHIP || kind == DISC ? 48 : 96;
    const float half = (float)size / 2;
    SDL_Color pixels[96 * 96];
    for (int row = 0; row < size; row++) {
        for (int column = 0; column < size; column++) {
            const shade s =
                shade_of(kind, ((float)column + 0.5f) / half - 1, ((float)row + 0.5f) / half - 1);
            const float alpha =
                kind == GLOW ? powf(fmaxf(s.depth, 0), 2.2f) : s.depth * half * 0.7f + 0.5f;
            pixels[row * size + column] =
                (SDL_Color){byte(s.light), byte(s.light), byte(s.light), byte(alpha)};
        }
    }
    SDL_Texture *texture =
        SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, size, size);
    SDL_UpdateTexture(texture, NULL, pixels, size * (int)sizeof *pixels);
    SDL_SetTextureBlendMode(texture, kind == GLOW ? SDL_BLENDMODE_ADD : SDL_BLENDMODE_BLEND);
    return texture;
}

// Without a display SDL would draw where nobody can see it.
static bool has_display(void) {
    return SDL_getenv("SDL_VIDEODRIVER") != NULL ||
           SDL_strcmp(SDL_GetCurrentVideoDriver(), "offscreen") != 0 ||
           SDL_SetError("there is no display; arena-bots needs none") == 0;
}

bool canvas_open(canvas *c) {
    *c = (canvas){0};
    SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
    bool fine =
        SDL_Init(SDL_INIT_VIDEO) == 0 && has_display() && TTF_Init() == 0 &&
        (c->fonts[0] = TTF_OpenFont(ARENA_FONT, 18)) != NULL &&
        (c->fonts[1] = TTF_OpenFont(ARENA_FONT, 34)) != NULL &&
        (c->window = SDL_CreateWindow("Arena", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 1280,
                                      720, SDL_WINDOW_RESIZABLE)) != NULL &&
        (c->renderer = SDL_CreateRenderer(c->window, -1, SDL_RENDERER_PRESENTVSYNC)) != NULL &&
        SDL_RenderSetLogicalSize(c->renderer, WIDTH, HEIGHT) == 0 &&
        SDL_SetRenderDrawBlendMode(c->renderer, SDL_BLENDMODE_BLEND) == 0;
    for (shape kind = 0; fine && kind < SHAPES; kind++) {
        fine = (c->shapes[kind] = make_shape(c->renderer, kind)) != NULL;
    }
    if (!fine) {
        (void)fprintf(stderr, "arena: cannot open a window: %s\n", SDL_GetError());
    }
    return fine;
}

void canvas_close(canvas *c) {
    SDL_DestroyRenderer(c->renderer);
    SDL_DestroyWindow(c->window);
    TTF_CloseFont(c->fonts[0]);
    TTF_CloseFont(c->fonts[1]);
    TTF_Quit();
    SDL_Quit();
}

static SDL_Color paint(uint32_t colour, float alpha) {
    return (SDL_Color){(uint8_t)(colour >> 16), (uint8_t)(colour >> 8), (uint8_t)colour,
                       byte(alpha)};
}

void canvas_shape(canvas *c, shape kind, Position at, float radius, float angle, uint32_t colour,
                  float alpha) {
    const SDL_Color tint = paint(colour, alpha);
    SDL_SetTextureColorMod(c->shapes[kind], tint.r, tint.g, tint.b);
    SDL_SetTextureAlphaMod(c->shapes[kind], tint.a);
    SDL_RenderCopyExF(c->renderer, c->shapes[kind], NULL,
                      &(SDL_FRect){at.x - radius, at.y - radius, 2 * radius, 2 * radius},
                      angle * (360 / TURN), NULL, SDL_FLIP_NONE);
}

void canvas_box(canvas *c, SDL_FRect box, uint32_t colour, float alpha) {
    const SDL_Color tint = paint(colour, alpha);
    SDL_SetRenderDrawColor(c->renderer, tint.r, tint.g, tint.b, tint.a);
    SDL_RenderFillRectF(c->renderer, &box);
}

void canvas_text(canvas *c, Position at, style how, const char *format, ...) {
    char text[QN_MAX_ERROR_TEXT];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    TTF_Font *font = c->fonts[how.large];
    int width = 0;
    TTF_SizeUTF8(font, text, &width, NULL);
    width = SDL_min(width + 2, WIDTH - 200);
    SDL_Surface *image =
        TTF_RenderUTF8_Blended_Wrapped(font, text, paint(how.colour, 1), (Uint32)width);
    SDL_Texture *texture = image == NULL ? NULL : SDL_CreateTextureFromSurface(c->renderer, image);
    if (texture != NULL) {
        const SDL_FRect box = {at.x - how.align * (float)image->w, at.y, (float)image->w,
                               (float)image->h};
        SDL_RenderCopyF(c->renderer, texture, NULL, &box);
        SDL_DestroyTexture(texture);
    }
    SDL_FreeSurface(image);
}

// arena: the game in a window. Unless it joins a server it runs one too, and still talks to that
// through a socket, as its bots do.
#include "draw.h"
#include "online.h"

#include <math.h>
#include <stdio.h>

typedef struct session {
    options options;
    canvas canvas;
    view view;
    host host;
    guest guests[SEATS]; // the first is the one at the keyboard
    Position mouse;
} session;

static bool open_session(session *s) {
    const options *o = &s->options;
    if (!canvas_open(&s->canvas) || (o->join == NULL && !host_open(&s->host, o))) {
        return false;
    }
    bool fine = true;
    for (int i = 0; fine && i <= o->bots; i++) {
        fine = guest_open(&s->guests[i], o, o->join == NULL ? &s->host : NULL,
                          i == 0 ? "you" : "a bot");
    }
    s->view = (view){.canvas = &s->canvas, .client = &s->guests[0].client};
    SDL_SetCursor(SDL_CreateSystemCursor(SDL_SYSTEM_CURSOR_CROSSHAIR));
    return fine && draw_add_systems(&s->view);
}

// False once the player wants to quit.
static bool read_events(session *s) {
    const client *own = &s->guests[0].client;
    for (SDL_Event event; SDL_PollEvent(&event);) {
        const SDL_Keycode key =
            event.type == SDL_KEYDOWN && !event.key.repeat ? event.key.keysym.sym : 0;
        if (event.type == SDL_QUIT || key == SDLK_ESCAPE) {
            return false;
        }
        if (event.type == SDL_MOUSEMOTION) {
            s->mouse = (Position){(float)event.motion.x, (float)event.motion.y};
        } else if ((key == SDLK_F5 || key == SDLK_F9) && own->player != 0) {
            qn_client_send(own->net, QN_SEND_RELIABLE, key == SDLK_F5 ? QN(Save) : QN(Load));
        }
    }
    return true;
}

static Command read_controls(const session *s) {
    const Uint8 *down = SDL_GetKeyboardState(NULL);
    const client *own = &s->guests[0].client;
    const bool is_there = qn_alive(own->game.world, own->player);
    const Position at = is_there ? *qn_get(own->game.world, own->player, Position) : (Position){0};
    const int x = (down[SDL_SCANCODE_D] | down[SDL_SCANCODE_RIGHT]) -
                  (down[SDL_SCANCODE_A] | down[SDL_SCANCODE_LEFT]);
    const int y = (down[SDL_SCANCODE_S] | down[SDL_SCANCODE_DOWN]) -
                  (down[SDL_SCANCODE_W] | down[SDL_SCANCODE_UP]);
    return command_of((Velocity){(float)x, (float)y},
                      (Velocity){s->mouse.x - at.x, s->mouse.y - at.y},
                      SDL_GetMouseState(NULL, NULL) != 0 || down[SDL_SCANCODE_SPACE]);
}

static void step(session *s, double now) {
    if (s->host.transport != NULL) {
        host_step(&s->host, now);
    }
    for (int i = 1; i <= s->options.bots; i++) {
        guest_step(&s->guests[i], now, bot_command(&s->guests[i].client));
    }
}

// The server and the bots take fixed steps, and the player's client advances with each frame.
static void run(session *s) {
    const qn_transport *link = s->guests[0].transport;
    int64_t steps = 0;
    double now = 0;
    Uint64 before = SDL_GetPerformanceCounter();
    while (read_events(s) && (s->options.steps == 0 || steps < s->options.steps)) {
        const Uint64 counter = SDL_GetPerformanceCounter();
        double dt = (double)(counter - before) / (double)SDL_GetPerformanceFrequency();
        // A machine that cannot keep up with its own server plays more slowly.
        if (s->host.transport != NULL) {
            dt = fmin(dt, 6 * STEP);
        }
        before = counter;
        now += dt;
        while ((double)steps / STEPS_PER_SECOND <= now) {
            step(s, (double)steps++ / STEPS_PER_SECOND);
        }
        guest_step(&s->guests[0], now, read_controls(s));
        s->view.trouble = qn_transport_get_stats(link).reason;
        draw_frame(&s->view, (float)dt);
        SDL_Delay(1);
    }
}

int main(int argc, char **argv) {
    static session s = {.options = {.server = {.wave = 1, .enemies = 4000}, .bots = -1}};
    options_read(&s.options, argc, argv, "jolkuibwetdfxyrsh");
    if (s.options.bots < 0) {
        s.options.bots = s.options.join == NULL ? 2 : 0;
    }
    const bool opened = open_session(&s);
    if (opened) {
        run(&s);
    }
    for (int i = 0; i <= s.options.bots; i++) {
        guest_close(&s.guests[i]);
    }
    host_close(&s.host);
    canvas_close(&s.canvas);
    return opened ? 0 : 1;
}

#include "draw.h"

#include <math.h>

enum {
    GROUND = 0x0d1120,
    INK = 0xe8ecff,
    DIM = 0x8490b8,
};

// Only this client has these, so replication leaves them alone.
QN_COMPONENT(Spark, (Position, at), (Velocity, motion), (uint32_t, colour), (float, life));

static void bar(canvas *c, Position middle, float width, float share, uint32_t colour) {
    canvas_box(c, (SDL_FRect){middle.x - width / 2 - 1, middle.y - 1, width + 2, 7}, 0, 0.7f);
    canvas_box(c, (SDL_FRect){middle.x - width / 2, middle.y, width * share, 5}, colour, 1);
}

static void draw_ground(qn_iter *it, void *context) {
    (void)it;
    const view *v = context;
    canvas_box(v->canvas, (SDL_FRect){0, 0, WIDTH, HEIGHT}, GROUND, 1);
    for (int line = 50; line < WIDTH; line += 100) {
        canvas_box(v->canvas, (SDL_FRect){(float)line, 0, 1.5f, HEIGHT}, DIM, 0.08f);
        canvas_box(v->canvas, (SDL_FRect){0, (float)line, WIDTH, 1.5f}, DIM, 0.08f);
    }
}

// Each of these draws one entity.
typedef void painter(const view *v, qn_iter *it, size_t row, Position at, Body body);

static void draw_nest(const view *v, qn_iter *it, size_t row, Position at, Body body) {
    const float pulse = sinf(v->time * 2.5f + (float)qn_entity_slot(it->entities[row]));
    canvas_shape(v->canvas, GLOW, at, body.radius * 6, 0, body.colour, 0.45f + 0.1f * pulse);
    canvas_shape(v->canvas, THORNS, at, body.radius * 1.7f, v->time * -0.3f, body.colour, 0.5f);
    canvas_shape(v->canvas, THORNS, at, body.radius * (1.2f + 0.06f * pulse), v->time * 0.5f,
                 body.colour, 1);
    canvas_shape(v->canvas, DISC, at, body.radius * 0.5f, 0, 0x14061c, 1);
}

// Clients are not sent velocities, but they keep the last few positions.
static float heading_of(const view *v, qn_entity entity) {
    qn_client *net = v->client->net;
    qn_bracket known;
    if (!qn_client_bracket(net, entity, Position, qn_client_get_realtime(net).shown - 1, &known)) {
        return 0;
    }
    const Position *from = known.from;
    const Position *to = known.to;
    return atan2f(to->y - from->y, to->x - from->x);
}

static void draw_enemy(const view *v, qn_iter *it, size_t row, Position at, Body body) {
    const Health health = qn_read(it, Health)[row];
    if (health.max > 1) {
        canvas_shape(v->canvas, THORNS, at, body.radius * 1.6f, v->time * 2, body.colour, 1);
        canvas_shape(v->canvas, DISC, at, body.radius * 0.6f * health.points / health.max, 0, INK,
                     1);
    } else {
        canvas_shape(v->canvas, DART, at, body.radius * 1.7f, heading_of(v, it->entities[row]),
                     body.colour, 1);
    }
}

static void draw_rock(const view *v, qn_iter *it, size_t row, Position at, Body body) {
    (void)it;
    (void)row;
    const float lean = sinf(body.radius) * 0.4f;
    canvas_shape(v->canvas, STONE, (Position){at.x + 5, at.y + 7}, body.radius * 1.1f, lean, 0,
                 0.4f);
    canvas_shape(v->canvas, STONE, at, body.radius * 1.1f, lean, body.colour, 1);
}

static void draw_hearth(const view *v, qn_iter *it, size_t row, Position at, Body body) {
    const Health health = qn_read(it, Health)[row];
    const float heat = health.points / health.max;
    const float flicker = 1 + 0.04f * sinf(v->time * 9) + 0.03f * sinf(v->time * 23);
    canvas_shape(v->canvas, GLOW, at, body.radius * (5 + 9 * heat), 0, body.colour, 0.4f * flicker);
    canvas_shape(v->canvas, STONE, at, body.radius * 1.1f, 0, 0x7a4a2c, 1);
    canvas_shape(v->canvas, THORNS, at, body.radius * 0.9f * flicker, v->time, body.colour, 1);
    canvas_shape(v->canvas, DISC, at, body.radius * 0.42f * flicker, 0, 0xfff3c8, 1);
    canvas_shape(v->canvas, GLOW, at, body.radius * 2.2f * flicker, 0, 0xffd080, 0.9f);
    bar(v->canvas, (Position){at.x, at.y + body.radius + 14}, 90, heat, body.colour);
}

static void draw_item(const view *v, qn_iter *it, size_t row, Position at, Body body) {
    const Item *item = &qn_read(it, Item)[row];
    if (item->seconds > 3 || sinf(v->time * 16) > 0) {
        canvas_shape(v->canvas, GLOW, at, body.radius * 4, 0, body.colour, 0.7f);
        canvas_shape(v->canvas, STONE, at, body.radius, v->time * 2, body.colour, 1);
        canvas_text(v->canvas, (Position){at.x, at.y + 13}, (style){body.colour, 0.5f, false}, "%s",
                    item->name);
    }
}

static void draw_bullet(const view *v, qn_iter *it, size_t row, Position at, Body body) {
    const float angle = qn_read(it, Bullet)[row].angle;
    canvas_shape(v->canvas, GLOW, at, body.radius * 2.4f, 0, body.colour, 0.6f);
    canvas_shape(v->canvas, DART, at, body.radius * 0.7f, angle + TURN / 2, body.colour, 1);
}

static void draw_player(const view *v, qn_iter *it, size_t row, Position at, Body body) {
    const Health health = qn_read(it, Health)[row];
    const float alpha = health.points > 0 ? 1 : 0.45f + 0.25f * sinf(v->time * 8);
    canvas_shape(v->canvas, GLOW, at, body.radius * 5, 0, body.colour, 0.6f * alpha);
    canvas_shape(v->canvas, SHIP, at, body.radius * 1.55f, qn_read(it, Player)[row].aim,
                 body.colour, alpha);
    if (it->entities[row] == v->client->player) {
        canvas_shape(v->canvas, RING, at, body.radius * 2.1f, 0, body.colour, 0.9f);
    }
    bar(v->canvas, (Position){at.x, at.y - body.radius * 2.8f}, 36, health.points / health.max,
        body.colour);
}

typedef struct layer {
    const char *name;
    const char *query;
    painter *paint;
    const view *view;
} layer;

static void draw_layer(qn_iter *it, void *context) {
    const layer *l = context;
    for (size_t i = 0; i < it->count; i++) {
        l->paint(l->view, it, i, qn_read(it, Position)[i], qn_read(it, Body)[i]);
    }
}

static bool is_in_sight(const view *v, const qn_world *world, Position at) {
    const qn_entity player = v->client->player;
    const Position *own = qn_alive(world, player) ? qn_get(world, player, Position) : NULL;
    return own != NULL && distance(*own, at) < SIGHT;
}

// An enemy that has merely gone out of sight makes no sparks.
static void burst(const qn_event *event, void *context) {
    const Body *body = qn_get(event->world, event->entity, Body);
    const Position *at = qn_get(event->world, event->entity, Position);
    if (body == NULL || at == NULL || !is_in_sight(context, event->world, *at)) {
        return;
    }
    for (int i = 0; i < (int)fminf(body->radius, 20) - 1; i++) {
        const float angle = ((view *)context)->time * 100 + (float)i * 2.4f + at->x;
        const float speed = 50 + 25 * (float)i;
        qn_spawn(event->world,
                 QN(Spark, {*at, {cosf(angle) * speed, sinf(angle) * speed}, body->colour, 1}));
    }
}

static void draw_sparks(qn_iter *it, void *context) {
    const view *v = context;
    Spark *spark = qn_write(it, Spark);
    for (size_t i = 0; i < it->count; i++) {
        spark[i].at.x += spark[i].motion.x * spark[i].life * it->dt;
        spark[i].at.y += spark[i].motion.y * spark[i].life * it->dt;
        spark[i].life -= 2.5f * it->dt;
        canvas_shape(v->canvas, GLOW, spark[i].at, 12, 0, spark[i].colour | 0x808060,
                     spark[i].life);
        if (spark[i].life <= 0) {
            qn_despawn(it->world, it->entities[i]);
        }
    }
}

static void draw_inventory(const view *v, const qn_world *world) {
    int place = 0;
    for (qn_walk held = qn_sources(world, v->client->player, HeldBy); qn_walk_next(&held);
         place++) {
        const Position at = {(float)(24 + 150 * place), HEIGHT - 46};
        const Item *item = qn_get(world, held.entity, Item);
        const Body *body = qn_get(world, held.entity, Body);
        if (item != NULL && body != NULL) {
            canvas_text(v->canvas, at, (style){.colour = body->colour}, "%s ×%d", item->name,
                        item->level);
            bar(v->canvas, (Position){at.x + 60, at.y + 25}, 120, fminf(item->seconds / 25, 1),
                body->colour);
        }
    }
}

static void draw_status(qn_iter *it, void *context) {
    const view *v = context;
    const Match *match = qn_get_resource(it->world, Match);
    const Notice *notice = qn_get_resource(it->world, Notice);
    const qn_net_stats net = qn_client_get_stats(v->client->net);
    const Position middle = {WIDTH / 2.0f, 230};
    if (net.state != QN_NET_JOINED || match == NULL || !qn_alive(it->world, v->client->player)) {
        canvas_text(v->canvas, middle, (style){INK, 0.5f, true}, "Waiting for the server");
        if (v->trouble[0] != '\0') {
            canvas_text(v->canvas, (Position){middle.x, middle.y + 60}, (style){DIM, 0.5f, false},
                        "%s", v->trouble);
        }
        return;
    }
    canvas_text(v->canvas, (Position){24, 8}, (style){INK, 0, true}, "Wave %d", match->wave);
    canvas_text(v->canvas, (Position){WIDTH - 24, 8}, (style){0xffd080, 1, true}, "%d",
                match->score);
    canvas_text(v->canvas, (Position){middle.x, 18}, (style){DIM, 0.5f, false},
                "%zu enemies  ·  %.0f ms", qn_query_count(qn_system_query(it, 0)),
                net.round_trip * 1000);
    canvas_text(v->canvas, (Position){WIDTH - 24, HEIGHT - 38}, (style){DIM, 1, false},
                "WASD walks  ·  the mouse shoots  ·  F5 saves  ·  F9 loads");
    draw_inventory(v, it->world);
    const Health *health = qn_get(it->world, v->client->player, Health);
    if (notice != NULL && notice->seconds > 0) {
        canvas_text(v->canvas, middle, (style){INK, 0.5f, SDL_strlen(notice->text) < 60}, "%s",
                    notice->text);
    } else if (health != NULL && health->points <= 0) {
        canvas_text(v->canvas, middle, (style){INK, 0.5f, true}, "A friend can pick you up");
    }
}

// They are exclusive, since they draw, and ask the client questions.
static bool add(const view *v, qn_system_desc desc) {
    desc.schedule = "draw";
    desc.exclusive = true;
    return qn_system_add(v->client->game.world, &desc) == QN_OK;
}

bool draw_add_systems(view *v) {
    static layer layers[] = {
        {"nests", "Body Position, Nest", draw_nest, NULL},
        {"enemies", "Body Position Health, Enemy", draw_enemy, NULL},
        {"rocks", "Body Position, Rock !Hearth", draw_rock, NULL},
        {"hearths", "Body Position Health, Hearth", draw_hearth, NULL},
        {"items", "Body Position Item", draw_item, NULL},
        {"bullets", "Body Position Bullet, Bullet.range > 0", draw_bullet, NULL},
        {"players", "Body Position Health Player", draw_player, NULL},
    };
    qn_world *world = v->client->game.world;
    const qn_observer_desc deaths = {
        .on = QN_ON_REMOVE, .component = QN_ID(Enemy), .callback = burst, .context = v};
    bool added = QN_REGISTER(world, Spark) == QN_OK && qn_observer_add(world, &deaths) == QN_OK &&
                 add(v, (qn_system_desc){.name = "ground", .run = draw_ground, .context = v});
    for (layer *l = layers; added && l < layers + SDL_arraysize(layers); l++) {
        l->view = v;
        added = add(v, (qn_system_desc){
                           .name = l->name, .query = l->query, .batch = draw_layer, .context = l});
    }
    return added &&
           add(v,
               (qn_system_desc){
                   .name = "sparks", .query = "mut Spark", .batch = draw_sparks, .context = v}) &&
           add(v, (qn_system_desc){
                      .name = "status", .query = "Enemy", .run = draw_status, .context = v});
}

void draw_frame(view *v, float dt) {
    v->time = fmodf(v->time + dt, 1000 * TURN);
    SDL_SetRenderDrawColor(v->canvas->renderer, 0, 0, 0, 255);
    SDL_RenderClear(v->canvas->renderer);
    qn_schedule_run(v->client->game.world, "draw", dt);
    SDL_RenderPresent(v->canvas->renderer);
}

// A stream's object holds only its name, and takes a generator from the world for each call. So it
// stays right across restores and loads. An entity's object holds its generator.
#include "lua/world/random.h"
#include "lua/call/arguments.h"
#include "lua/object/object.h"

#include <quoin/realtime.h>

#include <string.h>

enum {
    SOURCE = 2 // the user value that keeps the object's handle alive
};

typedef struct random_source {
    qn_random generator;
    char stream[QN_MAX_NAME + 1]; // empty for an entity's
} random_source;

static const qn_lua_class random_class;

static void push_source(qn_lua_call *call, const random_source *source) {
    qn_lua_object *object = qn_lua_new_object(call, &random_class, true);
    random_source *kept = lua_newuserdatauv(call->L, sizeof *kept, 0);
    *kept = *source;
    lua_setiuservalue(call->L, -2, SOURCE);
    object->handle = kept;
}

// Due once the arguments have been checked, so that a mistake leaves the stream as it is. A
// stream's generator is put into `taken`.
static qn_random *generator_of(qn_lua_call *call, qn_random *taken) {
    random_source *source = call->handle;
    if (source->stream[0] == '\0') {
        return &source->generator;
    }
    qn_random_take(call->world, source->stream, taken);
    qn_lua_check(call);
    return taken;
}

typedef struct integer_range {
    int64_t low;
    int64_t high;
} integer_range;

static integer_range read_range(qn_lua_call *call, int first) {
    integer_range range = {(int64_t)qn_lua_u64(call, first, "the lowest integer"),
                           (int64_t)qn_lua_u64(call, first + 1, "the highest integer")};
    if (range.low > range.high) {
        qn_lua_raise(call->L, "no integer is at least %lld and at most %lld", (long long)range.low,
                     (long long)range.high);
    }
    return range;
}

static double number_or(qn_lua_call *call, int index, const char *what, double absent) {
    return lua_isnoneornil(call->L, index) ? absent : qn_lua_number(call, index, what);
}

static int draw_int(lua_State *L, qn_lua_call *call) {
    integer_range range = read_range(call, 2);
    qn_random taken;
    lua_pushinteger(L, qn_random_int(generator_of(call, &taken), range.low, range.high));
    return 1;
}

static int draw_float(lua_State *L, qn_lua_call *call) {
    if (!lua_isnoneornil(L, 2)) {
        qn_lua_raise_expected(call, 2, "no argument");
    }
    qn_random taken;
    lua_pushnumber(L, qn_random_float(generator_of(call, &taken)));
    return 1;
}

static int draw_normal(lua_State *L, qn_lua_call *call) {
    double mean = number_or(call, 2, "a mean", 0);
    double deviation = number_or(call, 3, "a standard deviation", 1);
    qn_random taken;
    lua_pushnumber(L, qn_random_normal(generator_of(call, &taken), mean, deviation));
    return 1;
}

static int draw_chance(lua_State *L, qn_lua_call *call) {
    double probability = qn_lua_number(call, 2, "a probability");
    qn_random taken;
    lua_pushboolean(L, qn_random_chance(generator_of(call, &taken), probability));
    return 1;
}

static int pick(lua_State *L, qn_lua_call *call) {
    lua_Integer count = (lua_Integer)qn_lua_list(call, 2, "a list");
    if (count == 0) {
        lua_pushnil(L);
        return 1;
    }
    qn_random taken;
    lua_rawgeti(L, 2, qn_random_int(generator_of(call, &taken), 1, count));
    return 1;
}

// It gives the order that qn_random_shuffle does.
static int shuffle(lua_State *L, qn_lua_call *call) {
    lua_Integer count = (lua_Integer)qn_lua_list(call, 2, "a list");
    qn_random taken;
    qn_random *generator = generator_of(call, &taken);
    lua_settop(L, 2);
    for (lua_Integer left = count; left > 1; left--) {
        lua_Integer chosen = qn_random_int(generator, 1, left);
        lua_rawgeti(L, 2, left);
        lua_rawgeti(L, 2, chosen);
        lua_rawseti(L, 2, left);
        lua_rawseti(L, 2, chosen);
    }
    return 1;
}

// Pushes a table with room for the count that the call was given, and returns that.
static int push_list(qn_lua_call *call) {
    size_t count = qn_lua_count(call, 2, "a count");
    if (count > INT32_MAX) {
        qn_lua_raise(call->L, "'%s' makes at most %d numbers", call->name, INT32_MAX);
    }
    lua_createtable(call->L, (int)count, 0);
    return (int)count;
}

static int draw_ints(lua_State *L, qn_lua_call *call) {
    integer_range range = read_range(call, 3);
    int count = push_list(call);
    qn_random taken;
    qn_random *generator = generator_of(call, &taken);
    for (int i = 0; i < count; i++) {
        lua_pushinteger(L, qn_random_int(generator, range.low, range.high));
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int draw_floats(lua_State *L, qn_lua_call *call) {
    int count = push_list(call);
    qn_random taken;
    qn_random *generator = generator_of(call, &taken);
    for (int i = 0; i < count; i++) {
        lua_pushnumber(L, qn_random_float(generator));
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int draw_normals(lua_State *L, qn_lua_call *call) {
    double mean = number_or(call, 3, "a mean", 0);
    double deviation = number_or(call, 4, "a standard deviation", 1);
    int count = push_list(call);
    qn_random taken;
    qn_random *generator = generator_of(call, &taken);
    for (int i = 0; i < count; i++) {
        lua_pushnumber(L, qn_random_normal(generator, mean, deviation));
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int of_entity(lua_State *L, qn_lua_call *call) {
    (void)L;
    const random_source *source = call->handle;
    qn_entity entity = qn_lua_entity(call, 2);
    qn_random parent = source->generator;
    if (source->stream[0] != '\0') {
        qn_random_of_step(call->world, source->stream, &parent);
        qn_lua_check(call);
    }
    push_source(call, &(random_source){.generator = qn_random_for(call->world, &parent, entity)});
    return 1;
}

static int of_tick(lua_State *L, qn_lua_call *call) {
    (void)L;
    const random_source *source = call->handle;
    random_source made = {0};
    qn_random_of_tick(call->world, qn_lua_entity(call, 2), source->stream, &made.generator);
    qn_lua_check(call);
    push_source(call, &made);
    return 1;
}

static const qn_lua_method methods[] = {
    {"int", draw_int},       {"float", draw_float},   {"normal", draw_normal},
    {"chance", draw_chance}, {"pick", pick},          {"shuffle", shuffle},
    {"ints", draw_ints},     {"floats", draw_floats}, {"normals", draw_normals},
    {"of", of_entity},       {"of_tick", of_tick},    {NULL, NULL},
};

static const qn_lua_class random_class = {
    .name = "quoin.Random",
    .methods = methods,
    .closed = "the random stream has been collected",
};

static int open_stream(lua_State *L, qn_lua_call *call) {
    const char *name = qn_lua_text(call, 2, "a stream's name");
    size_t length = strlen(name);
    if (length == 0 || length > QN_MAX_NAME) {
        qn_lua_raise(L, "a random stream needs a name of 1 to %d bytes", QN_MAX_NAME);
    }
    random_source source = {0};
    memcpy(source.stream, name, length + 1);
    push_source(call, &source);
    return 1;
}

static int get_seed(lua_State *L, qn_lua_call *call) {
    lua_pushinteger(L, (lua_Integer)qn_random_seed(call->world));
    return 1;
}

static int set_seed(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_random_set_seed(call->world, qn_lua_u64(call, 2, "a seed, which is an integer"));
    return 0;
}

const qn_lua_method qn_lua_random_methods[] = {
    {"random", open_stream},
    {"seed", get_seed},
    {"set_seed", set_seed},
    {NULL, NULL},
};

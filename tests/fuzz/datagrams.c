// An input is a byte of options and a script. A server and a client talk in one process, and the
// script changes the world, and loses, alters and invents the datagrams that one of them reads.
#include "fuzz.h"
#include "net/channel/header.h"
#include "net/rig.h"
#include "state/worlds.h"

#include <quoin/realtime.h>
#include <quoin/space.h>

#include <math.h>
#include <stdlib.h>

enum {
    LEARNS = 1 << 0,
    PREDICTS = 1 << 1,
    IS_SLOW = 1 << 2,
    IS_SMALL = 1 << 3,
    DECLARES = 1 << 4,
    HAS_ALIASES = 1 << 5,
    HAS_SPACE = 1 << 6,
    EXCLUDES = 1 << 7,
    CAST = 6,
    MAX_TURNS = 48,
};

typedef enum turn {
    DELIVER,
    LOSE,
    FLIP_BITS,
    REPLACE_END,
    REPLACE_BODY, // all after the header
    INVENT_FRAGMENT,
    REPEAT,
    RECONNECT,
    TURN_KINDS,
} turn;

typedef struct talk {
    rig net;
    player *who;
    bool is_declared;
    bool has_space;
    bool to_client; // which end is under test
    qn_bytes script;
    qn_entity cast[CAST];
    datagram last; // that this end was given
    bool accepted; // something that the other end did not write
} talk;

static void act(talk *t, unsigned what) {
    static int64_t numbers[200] = {1, -2, INT64_MAX, [150] = INT64_MIN};
    qn_world *world = t->net.world;
    qn_entity *one = &t->cast[what % CAST];
    *one = qn_alive(world, *one) ? *one : qn_spawn(world);
    const qn_entity other = qn_alive(world, t->cast[0]) ? t->cast[0] : *one;
    Target target = {other, *one};
    const Notes notes = {"some text", {numbers, what == 29 ? 200 : 3, 0}, {&target, 1, 0}};
    const qn_value values[] = {QN(Count, {(int32_t)what}), QN(Position, {(float)what, 1e30F, 0}),
                               QN(Target, target), QN(Purse, {UINT64_MAX}), QN(Notes, notes)};
    if (what < 10 || what == 29) {
        assert_ok(qn_modify(world, *one, &values[what % 5], 1, NULL, 0));
    } else if (what < 15 && *one != other) {
        assert_ok(qn_link(world, *one, ChildOf, other));
    } else if (what < 19) {
        assert_ok(qn_link(world, other, Likes, *one, {(int32_t)what}));
    } else if (what < 23) {
        assert_ok(what < 21 ? qn_despawn(world, *one) : qn_clear(world, *one));
    } else if (what == 23) {
        assert_ok(qn_set_resource(world, Target, target));
    } else if (what < 26) {
        assert_ok(qn_server_set_owner(t->net.server, *one, t->who->peer));
        assert_ok(qn_server_set_key(t->net.server, *one, what));
    } else if (what < 28) {
        qn_peer_send(t->who->peer, what % 2, QN(Notes, notes));
        qn_client_send(t->who->client, what % 2, QN(Input, {what, 1, rig_find(t->who, other)}));
    } else if (what == 28) {
        qn_entity remote = qn_peer_remote(t->who->peer, *one);
        assert_int_equal(qn_peer_entity(t->who->peer, remote), remote != 0 ? *one : 0);
    } else if (t->has_space) {
        assert_ok(qn_set(world, *one, Position, {(float)what, 0, 0}));
        assert_ok(qn_server_set_owner(t->net.server, *one, t->who->peer));
        assert_ok(qn_server_set_sight(t->net.server, *one, what == 30 ? 1 : INFINITY));
    }
}

// What the end that is not under test makes of the answers is its own affair.
static bool feed(talk *t, bool to_client, qn_bytes given) {
    fixture *end = to_client ? &t->who->away : &t->net.home;
    const qn_bytes copy = fuzz_take(&given, SIZE_MAX);
    const uint64_t before = hash_of(end->world);
    end->unclaimed_errors = 0;
    fuzz_begin(end);
    const qn_status status = to_client ? qn_client_read(t->who->client, t->net.now, copy)
                                       : qn_peer_read(t->who->peer, t->net.now, copy);
    fuzz_end(end, status == QN_OK);
    if (!to_client || (status == QN_ERROR_INVALID && strstr(end->error.message, "datagram"))) {
        assert_int_equal(hash_of(end->world), before);
    }
    free((void *)copy.data);
    return status == QN_OK;
}

static void put_script(talk *t, net_writer *out, size_t length) {
    while (length-- > 0 && net_length(out) + 32 < QN_MAX_DATAGRAM) {
        net_put(out, fuzz_take_byte(&t->script), 8);
    }
}

// The header keeps the genuine one's numbers, but acknowledges nothing.
static void rewrite(talk *t, turn how, datagram *held) {
    net_reader in = {.bytes = BYTES_OF(*held)};
    net_header header;
    assert_true(qn_net_get_header(&in, t->to_client, &header));
    *held = (datagram){0};
    net_writer out = {.bytes = held->bytes};
    net_put(&out, NET_MAGIC | NET_PROTOCOL << 8 | (unsigned)t->to_client << 15, 16);
    const uint64_t numbers[] = {header.connection, header.sequence, 0};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        net_put_number(&out, numbers[i]);
    }
    net_put_count(&out, 0);
    net_put_number(&out, header.taken[0]);
    net_put_number(&out, header.taken[1]);
    const unsigned choice = fuzz_take_byte(&t->script);
    const size_t length = (size_t)fuzz_take_byte(&t->script) + 1;
    if (how == INVENT_FRAGMENT) {
        net_put(&out, choice % 3 + 1, 2);
        if (choice % 3 != NET_UNRELIABLE) {
            net_put_number(&out, choice / 3 % 4);
            net_put(&out, 1, 1);
        }
        net_put(&out, length - 1, 9);
        put_script(t, &out, length);
    }
    net_put(&out, 0, 2);
    if (t->to_client) {
        net_put(&out, how == REPLACE_BODY, 1);
    }
    if (!t->to_client || how == REPLACE_BODY) {
        net_put_number(&out, choice >> 6 ^ 1); // the epoch
    }
    if (how == REPLACE_BODY) {
        put_script(t, &out, length);
    } else if (!t->to_client) {
        net_put(&out, 0, 1);
    }
    held->length = net_length(&out);
}

static size_t take_place(talk *t, size_t limit) {
    const size_t high = fuzz_take_byte(&t->script);
    return (high << 8 | fuzz_take_byte(&t->script)) % limit;
}

static void alter(talk *t, turn how, datagram *held) {
    if (how == FLIP_BITS) {
        for (int flips = fuzz_take_byte(&t->script) % 4; flips >= 0; flips--) {
            const size_t at = take_place(t, held->length);
            held->bytes[at] ^= fuzz_take_byte(&t->script);
        }
    } else if (how == REPLACE_END) {
        held->length = take_place(t, held->length);
        for (int more = fuzz_take_byte(&t->script); more > 0 && held->length < QN_MAX_DATAGRAM;
             more--) {
            held->bytes[held->length++] = fuzz_take_byte(&t->script);
        }
    } else {
        rewrite(t, how, held);
    }
}

static void carry_over(talk *t, bool to_client, qn_datagrams datagrams, turn how) {
    for (size_t i = 0; i < datagrams.count && how != LOSE; i++) {
        const qn_bytes genuine = datagrams.items[i];
        assert_in_range(genuine.length, 1, QN_MAX_DATAGRAM);
        if (to_client == t->to_client) {
            t->last.length = genuine.length;
            memcpy(t->last.bytes, genuine.data, genuine.length);
        }
        if (i == 0 && how >= FLIP_BITS && how <= INVENT_FRAGMENT) {
            alter(t, how, &t->last);
            t->accepted |= feed(t, to_client, BYTES_OF(t->last));
        }
        feed(t, to_client, genuine);
    }
}

static void use_the_client(talk *t) {
    qn_client *client = t->who->client;
    qn_value message;
    while (qn_client_receive(client, &message)) {
        qn_client_send(client, QN_SEND_RELIABLE, message);
    }
    if (t->is_declared) {
        qn_client_advance(client, t->net.now, QN(Input, {1, (float)t->net.now, 0}));
    } else {
        qn_client_rewind(client, &(qn_rewind){0});
    }
    const qn_entity copy = rig_find(t->who, t->cast[1]);
    if (copy != 0) {
        qn_client_bracket(client, copy, Position, t->net.now * 9, &(qn_bracket){0});
    }
}

static qn_status do_nothing(void *context) {
    (void)context;
    return QN_OK;
}

// A tick is long enough for each end to write something.
static void tick(talk *t, turn how) {
    player *who = t->who;
    qn_datagrams datagrams = {0};
    t->net.now += 0.11;
    if (t->is_declared) {
        assert_ok(qn_server_simulate(t->net.server));
        assert_ok(qn_server_as_seen(t->net.server, who->peer, do_nothing, NULL));
    }
    assert_ok(qn_server_capture(t->net.server));
    assert_ok(qn_peer_write(who->peer, t->net.now, &datagrams));
    carry_over(t, true, datagrams, t->to_client ? how : DELIVER);
    fuzz_begin(&who->away);
    use_the_client(t);
    datagrams.count = 0;
    fuzz_end(&who->away, qn_client_write(who->client, t->net.now, &datagrams) == QN_OK);
    carry_over(t, false, datagrams, t->to_client ? DELIVER : how);
    for (qn_value message; qn_peer_receive(who->peer, &message);) {
        qn_peer_send(who->peer, QN_SEND_UNRELIABLE, message);
    }
}

static void take_a_turn(talk *t) {
    const uint8_t code = fuzz_take_byte(&t->script);
    const turn how = code % TURN_KINDS;
    act(t, code / TURN_KINDS);
    if (how == REPEAT) {
        feed(t, t->to_client, BYTES_OF(t->last));
    } else if (how == RECONNECT && code < 128) {
        qn_client_reconnect(t->who->client);
    } else if (how == RECONNECT) {
        t->net.now += 11;
    } else {
        tick(t, how);
    }
}

// Whatever one client has sent, the server still serves the next.
static void check_serving(talk *t) {
    rig *net = &t->net;
    net->player_count = 0;
    const player first = *t->who;
    qn_client_destroy(first.client);
    qn_lossy_destroy(first.up);
    qn_lossy_destroy(first.down);
    fixture_close(&t->who->away);
    const player *next = rig_add(net, NULL, &(qn_client_desc){.learn = t->is_declared});
    if (t->has_space) {
        qn_entity eye = qn_spawn(net->world, QN(Position));
        assert_ok(qn_server_set_owner(net->server, eye, next->peer));
        assert_ok(qn_server_set_sight(net->server, eye, INFINITY));
    }
    rig_await(net, next);
    // NetTick is not sent.
    size_t unsent = t->is_declared ? rig_count(net->world, "NetTick") : 0;
    assert_int_equal(rig_count(next->away.world, "Entity") + unsent,
                     rig_count(net->world, "Entity"));
}

static void declare(talk *t) {
    const qn_realtime_desc desc = {.input = "Input",
                                   .set = "play",
                                   .step = 0.11,
                                   .interpolated = {{"Position", .angles = "y"}}};
    t->is_declared = true;
    assert_ok(qn_server_declare(t->net.server, &desc));
    assert_ok(qn_client_declare(t->who->client, &desc));
    t->cast[1] = qn_spawn(t->net.world, QN(Position), QN(Input));
    assert_ok(qn_server_set_owner(t->net.server, t->cast[1], t->who->peer));
}

static void serve(talk *t, uint8_t options) {
    t->has_space = options & HAS_SPACE;
    if (t->has_space) {
        assert_ok(qn_space_create(
            t->net.world, &(qn_space_desc){.component = QN_ID(Position), .fields = {"x", "y"}}));
    }
    rig_serve(&t->net, &(qn_server_desc){.owner_only = NAMES("Purse"),
                                         .messages = NAMES("Input", "Notes"),
                                         .include = options & EXCLUDES ? NAMES("Count") : NULL,
                                         .exclude = options & EXCLUDES ? NAMES("Likes") : NULL,
                                         .space = t->has_space ? "Position" : NULL,
                                         .naming = options & HAS_ALIASES ? QN_NAMING_ALIASES
                                                                         : QN_NAMING_AUTO});
}

static bool converse(qn_bytes input, bool to_client) {
    const uint8_t options = fuzz_take_byte(&input);
    talk t = {.to_client = to_client, .script = input};
    rig_open(&t.net);
    serve(&t, options);
    t.who = rig_add(&t.net, &(qn_peer_desc){.bytes_per_second = options & IS_SLOW ? 2000 : 0},
                    &(qn_client_desc){.learn = options & LEARNS,
                                      .predicted = (options & 3) == PREDICTS ? "Position" : NULL,
                                      .history = options & IS_SMALL ? 1 : 0,
                                      .max_entities = options & IS_SMALL ? 3 : 4096,
                                      .max_bytes = (size_t)1 << (options & IS_SMALL ? 11 : 20)});
    if ((options & (DECLARES | LEARNS)) == DECLARES) {
        declare(&t);
    }
    for (int turns = 0; turns < MAX_TURNS && t.script.length > 0; turns++) {
        take_a_turn(&t);
    }
    t.net.home.unclaimed_errors = 0;
    t.who->away.unclaimed_errors = 0;
    if (to_client) {
        fuzz_check_sound(&t.who->away);
    } else {
        check_serving(&t);
    }
    rig_close(&t.net);
    return t.accepted;
}

bool fuzz_client(qn_bytes input) {
    return converse(input, true);
}

bool fuzz_server(qn_bytes input) {
    return converse(input, false);
}

#include "trial.h"

#include <quoin/net.h>

#include <stdio.h>

typedef struct line {
    qn_server *server;
    qn_peer *peer;
    qn_client *client;
    double now;
} line;

static bool tick(line *both) {
    qn_datagrams datagrams = {0};
    both->now += 0.02;
    bool worked = qn_server_capture(both->server) == QN_OK &&
                  qn_peer_write(both->peer, both->now, &datagrams) == QN_OK;
    for (size_t i = 0; worked && i < datagrams.count; i++) {
        worked = qn_client_read(both->client, both->now, datagrams.items[i]) == QN_OK;
    }
    worked = worked && qn_client_write(both->client, both->now, &datagrams) == QN_OK;
    for (size_t i = 0; worked && i < datagrams.count; i++) {
        worked = qn_peer_read(both->peer, both->now, datagrams.items[i]) == QN_OK;
    }
    return worked;
}

// Runs until the client has all of the world, or either end refuses.
static bool join(fixture *test, line *both, qn_client_desc desc) {
    *both = (line){.client = qn_client_create(test[1].world, &desc)};
    both->server = qn_server_create(test->world,
                                    &(qn_server_desc){.messages = (const char *[]){"Note", NULL}});
    if (both->server == NULL || both->client == NULL) {
        return false;
    }
    both->peer = qn_peer_create(both->server, &(qn_peer_desc){.bytes_per_second = 100000000});
    while (qn_client_get_stats(both->client).state != QN_NET_JOINED) {
        if (!tick(both)) {
            return false;
        }
    }
    assert_int_equal(qn_world_get_stats(test[1].world).entities,
                     qn_world_get_stats(test[0].world).entities);
    return true;
}

static bool hang_up(line *both, bool worked) {
    qn_client_destroy(both->client);
    qn_server_destroy(both->server);
    return worked;
}

static bool replicate(fixture *test, qn_client_desc desc) {
    line both;
    return hang_up(&both, join(test, &both, desc));
}

// Sends it so many times at once, and waits for them all.
static bool deliver(fixture *test, qn_delivery delivery, Note note, size_t times) {
    line both;
    assert_true(join(test, &both, (qn_client_desc){0}));
    size_t sent = 0;
    while (sent < times && qn_peer_send(both.peer, delivery, QN(Note, note)) == QN_OK) {
        sent++;
    }
    for (size_t received = 0; received < sent;) {
        assert_true(tick(&both));
        for (qn_value message; qn_client_receive(both.client, &message); received++) {
            assert_string_equal(((const Note *)message.data)->text, note.text);
        }
    }
    return hang_up(&both, sent == times);
}

static Note note_of(size_t size) {
    text_begin("");
    return (Note){.text = text_repeat("x", size)};
}

static bool reliable(fixture *test, size_t size) {
    return deliver(test, QN_SEND_RELIABLE, note_of(size), 1);
}

static bool unreliable(fixture *test, size_t size) {
    return deliver(test, QN_SEND_UNRELIABLE, note_of(size), 1);
}

static bool waiting(fixture *test, size_t size) {
    return deliver(test, QN_SEND_RELIABLE, note_of(32000), (size + 32767) / 32768);
}

static Note flags_of(size_t size) {
    static bool flags[MIB + 1];
    return (Note){.text = "", .flags = {flags, (uint32_t)size, 0}};
}

static bool message_numbers(fixture *test, size_t size) {
    return deliver(test, QN_SEND_RELIABLE, flags_of(size), 1);
}

static bool entity_numbers(fixture *test, size_t size) {
    qn_spawn(test->world, QN(Note, flags_of(size)));
    return replicate(test, (qn_client_desc){0});
}

// Each field takes 64 bytes of the schema: its name, that name's length, a kind and an option.
// Each type stands there twice, as a component and as a resource.
static bool schema_bytes(fixture *test, size_t size) {
    static char names[64][64];
    qn_field fields[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        (void)snprintf(names[i], sizeof names[i], "f%060zu", i);
        fields[i] = (qn_field){.name = names[i], .type = qn_type_primitive(QN_KIND_U8)};
    }
    for (size_t i = 0; i < size / 8192; i++) {
        text_begin("");
        text_add("T%zu", i);
        const qn_type type = {.name = text_end(), .count = COUNT_OF(fields), .fields = fields};
        qn_component_register(test->world, &(qn_component_desc){.type = &type});
    }
    return replicate(test, (qn_client_desc){.learn = true});
}

// A type is weighed with the default value of each part, here the struct's and the array's, both
// as a component and as a resource.
static bool learnt_types(fixture *test, size_t size) {
    for (size_t i = 0; i < 16; i++) {
        register_bytes(test->world, i, size / 64);
    }
    return replicate(test, (qn_client_desc){.learn = true});
}

static bool history(fixture *test, size_t size) {
    return replicate(test, (qn_client_desc){.history = (uint32_t)size});
}

static bool client_entities(fixture *test, size_t size) {
    assert_ok(qn_spawn_many(test->world, size, NULL, QN(Disabled)));
    return replicate(test, (qn_client_desc){0});
}

// A field that is not sent takes its room all the same, in a client that has registered it.
static bool client_bytes(fixture *test, size_t size) {
    const qn_type array = {
        .kind = QN_KIND_ARRAY, .count = MIB - 1, .element = qn_type_primitive(QN_KIND_U8)};
    const qn_field fields[] = {{.name = "sent", .type = array.element},
                               {.name = "unsent", .type = &array, .not_replicated = true}};
    const qn_type type = {.name = "Wide", .count = 2, .fields = fields};
    const qn_component id = qn_component_register(test->world, &(qn_component_desc){.type = &type});
    for (size_t i = 0; i < size / MIB; i++) {
        assert_ok(qn_add_id(test->world, qn_spawn(test->world), id));
    }
    qn_component_register(test[1].world, &(qn_component_desc){.type = &type});
    return replicate(test, (qn_client_desc){0});
}

static bool deep(fixture *test, size_t size) {
    return spawn_deep(test, size) && replicate(test, (qn_client_desc){.learn = true});
}

int main(void) {
    static const limit limits[] = {
        DEPTH_LIMIT(deep),
        {"Bytes in a reliable message", QN_MAX_MESSAGE_BYTES, reliable, "65536 bytes", 8, 1536},
        {"Bytes in an unreliable message", QN_MAX_UNRELIABLE_BYTES, unreliable, "512 bytes", 2, 32},
        {"Numbers in a message", 65536, message_numbers, "65536 numbers", 8, 8},
        {"Reliable messages waiting to go to one peer", MIB, waiting, "is waiting", 8, 0},
        {"Numbers in a replicated entity", MIB, entity_numbers, "1048576 numbers", 128, 8},
        {"A server's schema", MIB, schema_bytes, "longer than 1 MiB", 64, 8192},
        {"Types that a client learns", 16 * MIB, learnt_types, "over 16 MiB", 128, 65536},
        {"Versions of an entity that a client keeps", 64, history, "at most 64", 2, 0},
        {"Entities that a client takes", MIB, client_entities, "max_entities", 1024, 0},
        {"Memory for a client's entities", 256 * MIB, client_bytes, "max_bytes", 1024, MIB},
    };
    return trials_run(limits, COUNT_OF(limits));
}

// A whole session in each version of the protocol. These bytes are never rewritten: to change them
// is to make another version.
#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The client and the server take turns.
static const char *const version_1[] = {
    "51 01 31 42 00 00",
    ("51 81 31 46 05 08 7a 01 38 00 00 00 00 00 00 00 18 00 00 40 80 7a 9b 4b a3 4b 7b 73 "
     "1b 08 c0 53 08 c8 53 28 60 7b 1b 0b 63 23 08 d8 a3 70 3d 0a d7 23 fc 09 d8 a3 70 3d "
     "0a d7 23 fc 11 00 00 20 70 0a 6b 2b 0b 28 b0 0b 63 ab 2b 73 00 d0 00 38 18 42 4b 63 "
     "23 7b 32 03 08 00 00 28 18 7a ab 73 a3 0b 08 70 23 00 00"),
    "51 01 51 8c 1a 81 08",
    ("51 81 51 14 25 00 46 31 06 85 4f 64 8f e1 a8 b0 dc c2 07 a0 a5 d7 3f 01 00 00 00 08 "
     "04"),
    "51 01 51 16 a5 08 42 02 1e 81 eb 37 a7 44",
    "51 81 51 96 65 00 46 39 ff 26 c7 28 1c 01",
};

// Version 2, which is today's.
static const char *const golden[] = {
    "51 02 31 42 00 00",
    ("51 82 31 46 05 08 7a 01 38 00 00 00 00 00 00 00 18 00 00 40 80 7a 9b 4b a3 4b 7b 73 "
     "1b 08 c0 53 08 c8 53 28 60 7b 1b 0b 63 23 08 d8 a3 70 3d 0a d7 23 fc 09 d8 a3 70 3d "
     "0a d7 23 fc 11 00 00 20 70 0a 6b 2b 0b 28 b0 0b 63 ab 2b 73 00 d0 00 38 18 42 4b 63 "
     "23 7b 32 03 08 00 00 28 18 7a ab 73 a3 0b 08 70 23 00 00"),
    "51 02 51 8c 1a 81 08",
    ("51 82 51 14 25 00 46 31 06 85 4f 64 8f e1 a8 b0 aa 85 0f 40 4b fd 7f 02 00 00 00 10 "
     "20 06"),
    "51 02 51 16 a5 08 42 02 1e 81 eb 37 a7 44",
    "51 82 51 96 65 00 46 39 ff 26 c7 28 1c 01",
};

static datagram parse(const char *hex) {
    datagram parsed = {0};
    for (char *end = NULL; *hex != '\0'; hex = end) {
        parsed.bytes[parsed.length++] = (uint8_t)strtoul(hex, &end, 16);
    }
    return parsed;
}

// Checks what was written, and gives the recorded bytes to be read in its place.
static datagram expect(size_t *next, datagram written) {
    char hex[3 * QN_MAX_DATAGRAM + 1] = "";
    for (size_t i = 0; i < written.length; i++) {
        (void)snprintf(hex + 3 * i, 4, " %02x", written.bytes[i]);
    }
    assert_in_range(*next, 0, COUNT_OF(golden) - 1);
    assert_string_equal(hex + 1, golden[*next]);
    return parse(golden[(*next)++]);
}

static void round_trip(rig *net, player *who, size_t *next) {
    rig_read_up(net, who, expect(next, rig_write_up(net, who)));
    rig_read_down(net, who, expect(next, rig_write_down(net, who)));
}

static void both_ends_write_and_read_the_golden_session(void **state) {
    rig *net = *state;
    qn_entity root = qn_spawn(net->world, QN(Position, {1, -2, 0}));
    qn_entity child = qn_spawn(net->world, QN(Name, {"hi"}));
    qn_link(net->world, child, ChildOf, root);
    rig_serve(net, &(qn_server_desc){.components = NAMES("Position", "Name", "ChildOf"),
                                     .messages = NAMES("Count"),
                                     .id = 7});
    player *who = rig_add(net, NULL, NULL);
    size_t next = 0;
    round_trip(net, who, &next);
    round_trip(net, who, &next);
    assert_string_equal(COPY(who, child, Name)->value, "hi");
    assert_int_equal(qn_target(who->away.world, rig_copy(who, child), ChildOf),
                     rig_copy(who, root));

    qn_client_send(who->client, QN_SEND_RELIABLE, QN(Count, {-3}));
    qn_set(net->world, root, Position, {1.25F, -2.25F, 0});
    qn_despawn(net->world, child);
    qn_peer_set_input(who->peer, 1);
    round_trip(net, who, &next);
    assert_exactly(COPY(who, root, Position)->y, -2.25);
    assert_int_equal(rig_count(who->away.world, "Entity"), 1);
    qn_value message;
    assert_true(qn_peer_receive(who->peer, &message));
    assert_int_equal(((const Count *)message.data)->n, -3);
    qn_rewind rewind;
    assert_ok(qn_client_rewind(who->client, &rewind));
    assert_true(rewind.tick == 3 && rewind.input == 1);
    assert_int_equal(next, COUNT_OF(golden));
}

static void both_ends_refuse_the_session_of_version_1(void **state) {
    rig *net = *state;
    rig_serve(net, NULL);
    player *who = rig_add(net, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(version_1); i += 2) {
        datagram up = parse(version_1[i]);
        datagram down = parse(version_1[i + 1]);
        assert_refused(&net->home, qn_peer_read(who->peer, net->now, BYTES_OF(up)),
                       QN_ERROR_INVALID, "another version of the protocol");
        assert_refused(&who->away, qn_client_read(who->client, net->now, BYTES_OF(down)),
                       QN_ERROR_INVALID, "another version of the protocol");
    }
    rig_await(net, who);
}

static void the_manual_shows_the_same_session(void **state) {
    (void)state;
    static char page[32768];
    FILE *file = fopen(QUOIN_SOURCE_DIR "/docs/internals/protocol.md", "r");
    assert_non_null(file);
    size_t length = 0;
    for (char word[256]; fscanf(file, "%255s", word) == 1 && length + sizeof word < sizeof page;) {
        length += (size_t)snprintf(page + length, sizeof page - length, "%s ", word);
    }
    assert_int_equal(fclose(file), 0);
    for (size_t i = 0; i < COUNT_OF(golden); i++) {
        assert_contains(page, golden[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(both_ends_write_and_read_the_golden_session),
        RIG_TEST(both_ends_refuse_the_session_of_version_1),
        RIG_TEST(the_manual_shows_the_same_session),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

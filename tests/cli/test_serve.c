// `quoin run --serve` and `quoin connect`, as processes of their own, on loopback.
#define _POSIX_C_SOURCE 200809L

#include "running.h"

#include "support/fixture.h"

#include <quoin/transport.h>

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TYPES "types: {Health: {hp: i32}}\n"
#define LEVEL TYPES "entities: {bob: {Health: 30, children: {sword: }}, ann: {Health: 20}}\n"

typedef struct process {
    pid_t id;
    int output; // both streams
    char heard[8192];
    size_t length;
    size_t matched;
} process;

static process processes[2];
static char address[32];

static process *start(int which, char **words) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    processes[which] = (process){.id = fork(), .output = ends[0]};
    if (processes[which].id == 0) {
        alarm(120);
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        execv(QUOIN_COMMAND, words);
        _exit(127);
    }
    close(ends[1]);
    assert_true(processes[which].id > 0);
    return &processes[which];
}

// Waits for the text to be printed after the last that was awaited, and gives what follows it.
static const char *await(process *from, const char *text) {
    const char *found = NULL;
    while ((found = strstr(from->heard + from->matched, text)) == NULL) {
        ssize_t got = poll(&(struct pollfd){from->output, POLLIN, 0}, 1, 60000) == 1
                          ? read(from->output, from->heard + from->length,
                                 sizeof from->heard - from->length - 1)
                          : 0;
        if (got <= 0) {
            fail_test("'%s' never came, after: %s", text, from->heard);
        }
        from->length += (size_t)got;
    }
    from->matched = (size_t)(found - from->heard) + strlen(text);
    return from->heard + from->matched;
}

static int stop(process *running) {
    int status = 0;
    if (running->id > 0) {
        kill(running->id, SIGTERM);
        waitpid(running->id, &status, 0);
        close(running->output);
        running->id = 0;
    }
    return status;
}

static int stop_all(void **state) {
    (void)state;
    int status = stop(&processes[1]);
    return stop(&processes[0]) | status;
}

static process *serve_with(char *option, char *value) {
    write_file("level.yaml", LEVEL);
    process *server = start(0, (char *[]){"quoin", "run", "level.yaml", "--watch", "--serve", "0",
                                          option, value, NULL});
    const char *port = await(server, "quoin: serving on port ");
    (void)snprintf(address, sizeof address, "127.0.0.1:%.*s", (int)(await(server, "\n") - 1 - port),
                   port);
    return server;
}

static process *serve(char *hz) {
    return serve_with("--hz", hz);
}

static int32_t hp_of(const qn_world *world, qn_entity entity) {
    const qn_component_info *info = qn_component_get_info(world, qn_component_id("Health", 6));
    const char *health = info != NULL && entity != 0
                             ? qn_get_id(world, entity, info->component, info->type->size)
                             : NULL;
    int32_t hp = 0;
    if (health != NULL) {
        memcpy(&hp, health + qn_type_field(info->type, "hp", 2)->offset, sizeof hp);
    }
    return hp;
}

static void follow_until(qn_transport *transport, const qn_world *world, int32_t bobs_hp) {
    static double now;
    for (int tries = 0; hp_of(world, qn_lookup(world, 0, "bob")) != bobs_hp; tries++) {
        assert_in_range(tries, 0, 10000);
        assert_ok(qn_transport_receive(transport, now += 0.005));
        assert_ok(qn_transport_send(transport, now));
        nanosleep(&(struct timespec){0, 5000000}, NULL);
    }
}

static void an_edit_to_the_server_s_file_shows_at_a_client_under_the_same_handles(void **state) {
    (void)state;
    process *server = serve("60");
    fixture test;
    fixture_open(&test, NULL);
    qn_client *client = qn_client_create(test.world, &(qn_client_desc){.learn = true});
    qn_transport *transport =
        qn_transport_connect(test.world, client, &(qn_transport_desc){.address = address});
    follow_until(transport, test.world, 30);
    qn_entity bob = qn_lookup(test.world, 0, "bob");
    qn_entity sword = qn_lookup(test.world, 0, "bob/sword");
    assert_int_not_equal(sword, 0);

    write_file("level.yaml",
               TYPES "entities: {bob: {Health: 31, children: {sword: }}, cy: {Health: 1}}\n");
    follow_until(transport, test.world, 31);
    assert_int_equal(qn_lookup(test.world, 0, "ann"), 0);
    assert_int_equal(hp_of(test.world, qn_lookup(test.world, 0, "cy")), 1);

    write_file("level.yaml", "types: {Health: {max: f64, hp: i32}}\nentities: {bob: {Health: {hp: "
                             "32}, children: {sword: }}}\n");
    follow_until(transport, test.world, 32);
    assert_int_equal(qn_lookup(test.world, 0, "bob"), bob);
    assert_int_equal(qn_lookup(test.world, 0, "bob/sword"), sword);

    qn_transport_destroy(transport);
    qn_client_destroy(client);
    fixture_close(&test);
    await(server, "quoin: client 1 left: it disconnected\n");
}

static void connect_prints_the_answer_whenever_it_changes(void **state) {
    (void)state;
    process *server = serve("60");
    process *client = start(1, (char *[]){"quoin", "connect", address, "--query",
                                          "Health, Health.hp > 25", "--json", NULL});
    await(client, "30}}\n");
    write_file("level.yaml", TYPES "entities: {bob: {Health: 40}}\n");
    await(client, "40}}\n");
    assert_int_equal(stop(server), 0);
    await(client, "again\n");
    assert_string_equal(client->heard, "{\"entity\":\"bob\",\"Health\":{\"hp\":30}}\n\n"
                                       "{\"entity\":\"bob\",\"Health\":{\"hp\":40}}\n"
                                       "quoin: the server is gone; trying again\n");
}

static void with_steps_connect_prints_once_however_slowly_the_server_steps(void **state) {
    (void)state;
    serve("0.01");
    assert_prints(QUOIN("connect", address, "--steps", "2", "--query", "Name, ChildOf"),
                  "entity     Name.value\nbob/sword  sword\n");
    assert_contains(QUOIN("connect", address, "--steps", "0", "--json").out,
                    "\"Health\":{\"hp\":20}");
    assert_fails(QUOIN("connect", address, "--query", "Helth"), 1, "did you mean 'Health'");
    assert_fails(QUOIN("run", "level.yaml", "--serve", address), 1, "cannot open 127.0.0.1:");
}

static void connect_gives_up_on_a_silent_port(void **state) {
    (void)state;
    int silent = socket(AF_INET, SOCK_DGRAM, 0);
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    assert_int_equal(bind(silent, (struct sockaddr *)&own, sizeof own), 0);
    assert_int_equal(getsockname(silent, (struct sockaddr *)&own, &(socklen_t){sizeof own}), 0);
    (void)snprintf(address, sizeof address, "%u", ntohs(own.sin_port));
    assert_fails(QUOIN("connect", address, "--timeout", "0.1"), 1, "no answer from");
    close(silent);
}

static void a_server_with_a_key_admits_each_token_once(void **state) {
    (void)state;
    assert_prints(QUOIN("key", "server.key"), "");
    assert_fails(QUOIN("key", "server.key"), 1, "server.key exists");
    assert_prints(QUOIN("token", "ann", "--key", "server.key", "--out", "ann.token"), "");
    write_file("bob.token", QUOIN("token", "bob", "--key", "server.key", "--seconds", "600").out);
    process *server = serve_with("--key", "server.key");
    assert_contains(QUOIN("connect", address, "--token", "ann.token", "--steps", "0").out, "sword");
    await(server, "client 1 joined as ann from 127.0.0.1:");
    assert_fails(QUOIN("connect", address, "--token", "ann.token"), 1, "the token has been used");
    await(server, "was refused: the token has been used");
    assert_contains(QUOIN("connect", address, "--token", "bob.token", "--steps", "0").out, "sword");
    assert_null(strstr(server->heard, "quoin-"));

    assert_fails(QUOIN("connect", address, "--token", "server.key"), 1, "it is a key");
    assert_fails(QUOIN("token", "ann", "--key", "ann.token"), 1, "it is a token");
    assert_fails(QUOIN("token", "ann"), 2, "--key must name");
    assert_fails(QUOIN("token", "ann", "--key", "server.key", "--seconds", "0"), 2, "--seconds");
    assert_fails(QUOIN("run", "level.yaml", "--key", "server.key"), 2, "--key goes with --serve");
}

static void bad_addresses_are_refused(void **state) {
    (void)state;
    write_file("level.yaml", LEVEL);
    assert_fails(QUOIN("run", "level.yaml", "--steps", "0", "--serve", "0.0.0.0:0"), 1,
                 "is not on loopback");
    assert_fails(QUOIN("run", "level.yaml", "--serve", "port"), 1, "'port' is no address");
    assert_fails(QUOIN("run", "level.yaml", "--insecure"), 2, "--insecure goes with --serve");
    assert_fails(QUOIN("connect", "99999"), 1, "is no address");
}

// The page's own tests, in tests/browser, go further.
static void both_commands_print_an_inspector_s_address(void **state) {
    (void)state;
    serve("60");
    outcome mirror = QUOIN("connect", address, "--steps", "1", "--inspect", "0");
    assert_fails(mirror, 0, "quoin: inspect at http://127.0.0.1:");
    assert_fails(QUOIN("connect", address, "--inspect", "65536"), 2, "--inspect takes a port");
    assert_fails(QUOIN("run", "level.yaml", "--inspect", "x"), 2, "--inspect takes a port");
    process *run = start(1, (char *[]){"quoin", "run", "level.yaml", "--inspect", "0", NULL});
    const char *digits = await(run, "quoin: inspect at http://127.0.0.1:");
    char port[8];
    (void)snprintf(port, sizeof port, "%.*s", (int)(await(run, "/#") - 2 - digits), digits);
    assert_fails(QUOIN("run", "level.yaml", "--inspect", port), 1, "cannot listen on 127.0.0.1:");
}

#define SERVING_TEST(test) cmocka_unit_test_teardown(test, stop_all)

int main(void) {
    const struct CMUnitTest tests[] = {
        SERVING_TEST(an_edit_to_the_server_s_file_shows_at_a_client_under_the_same_handles),
        SERVING_TEST(connect_prints_the_answer_whenever_it_changes),
        SERVING_TEST(with_steps_connect_prints_once_however_slowly_the_server_steps),
        SERVING_TEST(connect_gives_up_on_a_silent_port),
        SERVING_TEST(a_server_with_a_key_admits_each_token_once),
        SERVING_TEST(bad_addresses_are_refused),
        SERVING_TEST(both_commands_print_an_inspector_s_address),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}

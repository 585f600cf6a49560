// A C program for the page to look at, written as the guide says. It takes a scene and watches it.
// Its system fails while there is an entity called "gremlin".
#define _POSIX_C_SOURCE 200809L

#include <quoin/inspect.h>
#include <quoin/quoin.h>
#include <quoin/watch.h>

#include <signal.h>
#include <stdio.h>
#include <time.h>

QN_ENUM(Mood, calm, alert, angry);
QN_COMPONENT(Health, (int32_t, hp));
QN_COMPONENT(Position, (float, x), (float, y));
QN_COMPONENT(Mind, (Mood, mood), (qn_entity, foe), (qn_string, motto), (uint8_t, dice, QN_LIST));
QN_COMPONENT(Follows, (float, distance));
QN_COMPONENT(Clock, (uint32_t, ticks));
QN_TAG(Hidden);
QN_TAG(Hostile);

static volatile sig_atomic_t is_stopped;

static void stop(int signal_number) {
    (void)signal_number;
    is_stopped = 1;
}

static double now(void) {
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void patrol(qn_iter *it, void *context) {
    (void)context;
    qn_world *world = it->world;
    if (qn_lookup(world, 0, "gremlin") != 0) {
        qn_fail(world, QN_ERROR_INVALID, "there is a gremlin");
    }
}

static bool build(qn_world *world, const char *scene) {
    const qn_system_desc system = {.name = "patrol", .run = patrol, .exclusive = true};
    QN_REGISTER(world, Health, Position, Mind, Clock, Hidden, Hostile);
    qn_register(world, Follows, .is.relation = true);
    return qn_last_error(world)->status == QN_OK && qn_system_add(world, &system) == QN_OK &&
           qn_scene_load(world, &(qn_scene_desc){.path = scene}, NULL) == QN_OK;
}

static void run(qn_world *world, qn_inspector *inspector, qn_watcher *watcher) {
    printf("inspect at %s\n", qn_inspector_url(inspector));
    (void)fflush(stdout);
    while (!is_stopped) {
        qn_inspector_poll(inspector, 1.0 / 60);
        qn_watcher_poll(watcher, now());
        if (qn_inspector_take_step(inspector)) {
            qn_inspector_note_step(inspector, qn_step(world, 1.0 / 60));
        }
    }
}

int main(int count, char **words) {
    qn_world *world = qn_world_create(NULL);
    if (count != 2 || world == NULL || !build(world, words[1])) {
        return 1;
    }
    (void)signal(SIGTERM, stop);
    qn_inspector *inspector = qn_inspector_create(world, &(qn_inspector_desc){.title = "host"});
    qn_watcher *watcher =
        qn_watcher_create(world, &(qn_watcher_desc){.on_change = qn_inspector_on_change,
                                                    .on_problem = qn_inspector_on_problem,
                                                    .on_reload = qn_inspector_on_reload,
                                                    .context = inspector});
    const bool is_ready = inspector != NULL && watcher != NULL;
    if (is_ready) {
        run(world, inspector, watcher);
    }
    qn_watcher_destroy(watcher);
    qn_inspector_destroy(inspector);
    qn_world_destroy(world);
    return is_ready ? 0 : 1;
}

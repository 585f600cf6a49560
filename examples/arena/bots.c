// arena-bots: the game without a window. Bots play over bad links, and in each round the game is
// saved, a bot leaves and comes back, the level is edited and the game is loaded. Then every client
// must come to agree with the server.
#define _XOPEN_SOURCE 700
#include "options.h"
#include "rehearsal.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUND = 20 * STEPS_PER_SECOND,
    LEAST_STEPS = 8 * STEPS_PER_SECOND,
    SOAK_STEPS = 20000, // from so many on, the second half may add only 5% to the peak of memory
};

// The level that is edited nests the real one, which stays as it is.
typedef struct scratch {
    char folder[PATH_SIZE];
    char data[PATH_SIZE];
    char level[PATH_SIZE];
    char save[PATH_SIZE];
} scratch;

typedef struct tally {
    int edits;
    int slowest; // the most steps that the clients took to agree
    size_t most_enemies;
} tally;

static float monolith_x(int edits) {
    return 500 + (float)(edits % 7) * 100;
}

static bool write_level(const scratch *files, int edits) {
    FILE *file = fopen(files->level, "w");
    if (file == NULL) {
        return false;
    }
    (void)fprintf(file,
                  "entities:\n"
                  "  level: {from: data/level.yaml}\n"
                  "  monolith: {Rock, Offset: [%g, 40], Body: [31, 0x4a5878]}\n",
                  monolith_x(edits));
    return fclose(file) == 0;
}

static bool make_scratch(scratch *files, const char *data) {
    const char *temporary = getenv("TMPDIR");
    char real[PATH_SIZE];
    path_in(files->folder, temporary != NULL ? temporary : "/tmp", "arena-XXXXXX");
    if (realpath(data, real) == NULL || mkdtemp(files->folder) == NULL) {
        perror(realpath(data, real) == NULL ? data : files->folder);
        return false;
    }
    path_in(files->level, files->folder, "level.yaml");
    path_in(files->save, files->folder, "arena.qns");
    return symlink(real, path_in(files->data, files->folder, "data")) == 0 && write_level(files, 0);
}

static void remove_scratch(const scratch *files) {
    unlink(files->data);
    unlink(files->level);
    unlink(files->save);
    rmdir(files->folder);
}

static bool check_round(rehearsal *r, tally *so_far) {
    const qn_world *world = r->server.game.world;
    const int steps = rehearsal_settle(r);
    const Position *monolith = qn_get(world, qn_lookup(world, 0, "monolith"), Position);
    so_far->slowest = steps > so_far->slowest ? steps : so_far->slowest;
    const char *fault = steps < 0              ? r->difference
                        : r->server.errors > 0 ? "an error on the server"
                        : monolith == NULL || monolith->x != monolith_x(so_far->edits)
                            ? "the level's edit"
                            : NULL;
    if (fault != NULL) {
        (void)fprintf(stderr, "arena: step %lld went wrong: %s\n", (long long)r->steps, fault);
    }
    return fault == NULL;
}

static bool play_round(rehearsal *r, const scratch *files, int length, tally *so_far) {
    qn_query *enemies = qn_query_of(r->server.game.world, "Enemy");
    bool fine = true;
    for (int step = 0; fine && step < length; step++) {
        if (step == length * 2 / 10) {
            rehearsal_leave(r, 0);
        } else if (step == length * 3 / 10) {
            fine = rehearsal_join(r, 0);
        } else if (step == length * 6 / 10) {
            server_save(&r->server);
        } else if (step == length * 7 / 10) {
            fine = write_level(files, ++so_far->edits);
        } else if (step == length * 8 / 10) {
            fine = check_round(r, so_far);
            server_load(&r->server);
        }
        rehearsal_step(r);
        const size_t count = qn_query_count(enemies);
        so_far->most_enemies = count > so_far->most_enemies ? count : so_far->most_enemies;
    }
    qn_query_destroy(enemies);
    return fine && check_round(r, so_far);
}

static double peak_megabytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

static void report(const rehearsal *r, const options *o, tally all) {
    const Match *match = qn_get_resource(r->server.game.world, Match);
    const double seconds = (double)r->steps / STEPS_PER_SECOND;
    printf("%.0f seconds of play took %.1f of processor time, with up to %zu enemies.\n", seconds,
           (double)clock() / CLOCKS_PER_SEC, all.most_enemies);
    printf("It stands at wave %d, with %d points.\n\n", match->wave, match->score);
    printf("  bot  entities  round trip  received  datagrams lost  late inputs  shown behind\n");
    for (int i = 0; i < o->bots; i++) {
        const actor *a = &r->actors[i];
        const qn_net_stats stats = qn_peer_get_stats(a->peer);
        const qn_realtime_stats timing = qn_peer_get_realtime(a->peer);
        printf("  %3d  %8zu  %7.0f ms  %5.1f MB  %14llu  %11llu  %9.0f ms\n", i + 1,
               qn_client_get_stats(a->client.net).entities, stats.round_trip * 1000,
               (double)qn_client_get_stats(a->client.net).bytes_received / 1e6,
               (unsigned long long)stats.datagrams_lost, (unsigned long long)timing.missed,
               qn_client_get_realtime(a->client.net).delay * 1000);
    }
    printf("\nAfter each rejoin, level edit and load (%d of each), every client agreed with the\n"
           "server within %.1f seconds of a pause.\n",
           all.edits, (double)all.slowest / STEPS_PER_SECOND);
}

static bool play(rehearsal *r, const options *o, const scratch *files) {
    bool fine = true;
    for (int i = 0; fine && i < o->bots; i++) {
        fine = rehearsal_join(r, (uint32_t)i);
    }
    const int rounds = (o->steps + ROUND - 1) / ROUND;
    const int length = (o->steps + rounds - 1) / rounds;
    tally all = {0};
    double half_way = 0;
    for (int round = 1; fine && round <= rounds; round++) {
        fine = play_round(r, files, length, &all);
        half_way = round <= rounds / 2 ? peak_megabytes() : half_way;
        if (o->steps >= SOAK_STEPS && round * 10 / rounds > (round - 1) * 10 / rounds) {
            printf("  step %7d: at most %.1f MB so far\n", round * length, peak_megabytes());
            (void)fflush(stdout);
        }
    }
    if (fine && o->steps >= SOAK_STEPS && peak_megabytes() > half_way * 1.05) {
        (void)fprintf(stderr, "arena: memory grew from %.1f MB at half way\n", half_way);
        return false;
    }
    if (fine) {
        report(r, o, all);
    }
    return fine;
}

int main(int argc, char **argv) {
    options o = {.server = {.wave = 8, .enemies = 3000, .seed = 1},
                 .bots = 4,
                 .steps = ROUND,
                 .link = {.loss = 0.1, .delay = 0.15}};
    options_read(&o, argc, argv, "bwetdxyrsh");
    if (o.bots == 0 || o.steps < LEAST_STEPS) {
        (void)fprintf(stderr, "arena: a round needs a bot and %d steps\n", LEAST_STEPS);
        return 2;
    }
    printf("A server and %d bot%s play at %.0f%% loss and %.0f ms each way.\n", o.bots,
           o.bots == 1 ? "" : "s", o.link.loss * 100, o.link.delay * 1000);
    (void)fflush(stdout);

    static scratch files;
    static rehearsal r;
    o.server.level = files.level;
    o.server.save_path = files.save;
    o.link.jitter = o.link.delay / 5;
    const bool fine = make_scratch(&files, o.server.folder) &&
                      rehearsal_open(&r, &o.server, o.link) && play(&r, &o, &files);
    rehearsal_close(&r);
    remove_scratch(&files);
    return fine ? 0 : 1;
}

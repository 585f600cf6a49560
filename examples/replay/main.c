// Records a run as a file of diffs, and replays it in a world that has no systems.
#include <quoin/diff.h>
#include <quoin/quoin.h>

#include <stdio.h>
#include <stdlib.h>

QN_COMPONENT(Ball, (float, height), (float, speed), (int32_t, bounces));

static qn_world *create_world(void) {
    qn_world *world = qn_world_create(NULL);
    // A viewer needs the height to a centimetre, and the speed not at all.
    qn_register(world, Ball,
                .fields = {{"height", .step = 0.01}, {"speed", .not_replicated = true}});
    return world;
}

static void fall(qn_iter *it, void *context) {
    (void)context;
    Ball *ball = qn_write(it, Ball);
    for (size_t i = 0; i < it->count; i++) {
        ball[i].speed -= 8 * it->dt;
        ball[i].height += ball[i].speed * it->dt;
        if (ball[i].height < 0) {
            ball[i] = (Ball){0, -ball[i].speed / 2, ball[i].bounces + 1};
        }
        if (ball[i].bounces == 3) {
            qn_despawn(it->world, it->entities[i]);
        }
    }
}

static void show(const char *title, qn_world *world) {
    qn_query *balls = qn_query_create(world, &(qn_query_desc){"Ball", .sort_by = "Ball.height"});
    printf("%s:", title);
    for (qn_iter it = qn_query_iter(balls); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            printf(" %.2f", (double)qn_read(&it, Ball)[i].height);
        }
    }
    printf("\n");
    qn_query_destroy(balls);
}

static bool record(FILE *file) {
    qn_world *world = create_world();
    qn_system_add(world, &(qn_system_desc){.name = "fall", .query = "mut Ball", .batch = fall});
    qn_diff_writer *writer = qn_diff_writer_create(
        world, &(qn_selection_desc){.components = (const char *[]){"Ball", NULL}});
    bool written = true;
    for (int frame = 0; written && frame < 256; frame++) {
        if (frame % 32 == 0) {
            qn_spawn(world, QN(Ball, {.height = 5}));
        }
        qn_step(world, 1.0F / 64);
        qn_bytes diff;
        written = qn_diff_write(writer, &diff) == QN_OK &&
                  fwrite(diff.data, 1, diff.length, file) == diff.length;
    }
    show("recorded", world);
    qn_diff_writer_destroy(writer);
    qn_world_destroy(world);
    return written;
}

static bool replay(qn_bytes left) {
    qn_world *world = create_world();
    qn_diff_reader *reader = qn_diff_reader_create(world, NULL);
    int frames = 0;
    for (size_t length; (length = qn_diff_length(left)) != 0 && length <= left.length &&
                        qn_diff_apply(reader, (qn_bytes){left.data, length}) == QN_OK;) {
        left = (qn_bytes){left.data + length, left.length - length};
        frames++;
    }
    show("replayed", world);
    printf("%d frames\n", frames);
    qn_diff_reader_destroy(reader);
    qn_world_destroy(world);
    return left.length == 0;
}

int main(void) {
    static uint8_t bytes[1 << 16];
    FILE *file = tmpfile();
    if (file == NULL) {
        perror("tmpfile");
        return EXIT_FAILURE;
    }
    bool done = record(file) && fseek(file, 0, SEEK_SET) == 0 &&
                replay((qn_bytes){bytes, fread(bytes, 1, sizeof bytes, file)});
    return fclose(file) == 0 && done ? EXIT_SUCCESS : EXIT_FAILURE;
}

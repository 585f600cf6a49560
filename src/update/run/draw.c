#include "update/run/draw.h"

#include "world/random/keys.h"
#include "world/random/streams.h"

static const char update_stream[] = "quoin.update";

// A system may run many updates in its turn, and its stream moves on only with the step.
static uint64_t count_run_in_turn(const qn_world *world) {
    qn_scope *scope = world->scope_;
    uint64_t turn = qn_pair(qn_store_of(world)->ticks.era, world->tick_);
    if (scope->drawing_turn != turn) {
        scope->drawing_turn = turn;
        scope->drawing_runs = 0;
    }
    return scope->drawing_runs++;
}

qn_status qn_draws_begin(qn_update *update, qn_world *world) {
    qn_random run = qn_random_peek(world, update_stream);
    if (world->mode_ == QN_MODE_SYSTEM) {
        run = qn_random_derive(&run, count_run_in_turn(world));
    }
    uint64_t number = 0;
    for (uint32_t i = 0; i < update->steps.count; i++) {
        qn_update_step *step = &update->steps.items[i];
        if (step->operation == QN_OPERATION_DRAW) {
            step->generator = qn_random_derive(&run, number++);
        }
    }
    return qn_random_advance(world, update_stream);
}

// In a join an entity has many rows, which differ in their variables.
static qn_random generator_of_row(const qn_update_step *step, const qn_iter *it, size_t row) {
    const qn_world *world = &it->cursor_.world;
    const qn_syntax *syntax = &it->cursor_.matcher->syntax;
    qn_random generator = qn_random_for(world, &step->generator, it->entities[row]);
    for (uint32_t i = 0; syntax->variable_count > 0 && i < syntax->fetch_count; i++) {
        if (syntax->fetches[i].variable != NULL) {
            const qn_entity *entities = qn_read_variable(it, syntax->fetches[i].variable);
            generator = qn_random_for(world, &generator, entities != NULL ? entities[row] : 0);
        }
    }
    return generator;
}

// An f32 takes only the bits that it can hold, since more could round up to one.
static float single_of_key(uint64_t key) {
    return (float)(int32_t)(key >> 40) * 0x1p-24F;
}

static double double_of_key(uint64_t key) {
    return (double)(int64_t)(key >> 11) * 0x1p-53;
}

bool qn_draw_by_entities(const qn_update_step *step, const qn_value_range *chunk, void *numbers) {
    const qn_iter *it = chunk->it;
    if (step->draws_normal || chunk->links != NULL ||
        it->cursor_.matcher->syntax.variable_count > 0) {
        return false;
    }
    const size_t count = chunk->count;
    uint64_t keys[QN_CHUNK];
    for (size_t i = 0; i < count; i++) {
        keys[i] = it->entities[qn_range_row(chunk, i)];
    }
    qn_random_keys_for(&it->cursor_.world, &step->generator, keys, count);
    if (step->array.kind == QN_KIND_F32) {
        for (size_t i = 0; i < count; i++) {
            ((float *)numbers)[i] = single_of_key(keys[i]);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            ((double *)numbers)[i] = double_of_key(keys[i]);
        }
    }
    return true;
}

void qn_draw(const qn_update_step *step, const qn_iter *it, size_t row, qn_entity target,
             void *number) {
    qn_random generator = generator_of_row(step, it, row);
    if (target != 0) {
        generator = qn_random_for(&it->cursor_.world, &generator, target);
    }
    // A derived key is as random as a first draw, at half the cost.
    double drawn;
    if (step->draws_normal) {
        drawn = qn_random_normal(&generator, 0, 1);
    } else if (step->array.kind == QN_KIND_F32) {
        drawn = (double)single_of_key(generator.key_);
    } else {
        drawn = double_of_key(generator.key_);
    }
    if (step->array.kind == QN_KIND_F32) {
        memcpy(number, &(float){(float)drawn}, sizeof(float));
    } else {
        memcpy(number, &drawn, sizeof drawn);
    }
}

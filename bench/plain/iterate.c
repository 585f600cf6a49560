// Passes over whole arrays.
#include "adapter.h"

typedef struct mover_table {
    Position *position;
    Velocity *velocity;
    size_t count;
} mover_table;

typedef struct fighter_table {
    Health *health;
    Damage *damage;
    Armor *armor;
    size_t count;
} fighter_table;

// Entity i is in table i % table_count.
static size_t rows_in(size_t table, size_t table_count, size_t count) {
    return (count + table_count - 1 - table) / table_count;
}

static mover_table *make_movers(size_t table_count, size_t count) {
    mover_table *tables = allocate(table_count, sizeof *tables);
    for (size_t t = 0; t < table_count; t++) {
        mover_table *table = &tables[t];
        table->count = rows_in(t, table_count, count);
        table->position = allocate(table->count, sizeof(Position));
        table->velocity = allocate(table->count, sizeof(Velocity));
        for (size_t row = 0; row < table->count; row++) {
            table->position[row] = position_of(row * table_count + t);
            table->velocity[row] = velocity_of(row * table_count + t);
        }
    }
    return tables;
}

static void iterate_tables(bench_sample *sample, size_t table_count) {
    const bench_size size = sample->size;
    mover_table *tables = make_movers(table_count, size.count);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            for (size_t t = 0; t < table_count; t++) {
                move_rows(tables[t].position, tables[t].velocity, tables[t].count);
            }
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
    }
    for (size_t t = 0; t < table_count; t++) {
        sample->checksum += hash_rows(tables[t].position, sizeof(Position), tables[t].count);
        free(tables[t].position);
        free(tables[t].velocity);
    }
    free(tables);
}

static void iterate(bench_sample *sample) {
    iterate_tables(sample, 1);
}

static void iterate_fragmented(bench_sample *sample) {
    iterate_tables(sample, sample->size.kinds);
}

static fighter_table make_fighters(size_t kind, size_t count) {
    fighter_table table = {.count = rows_in(kind, FIGHTER_KINDS, count)};
    table.health = allocate(table.count, sizeof(Health));
    table.damage = allocate(table.count, sizeof(Damage));
    table.armor = kind & HAS_ARMOR ? allocate(table.count, sizeof(Armor)) : NULL;
    for (size_t row = 0; row < table.count; row++) {
        size_t i = row * FIGHTER_KINDS + kind;
        table.health[row] = health_of(i);
        table.damage[row] = damage_of(i);
        if (table.armor != NULL) {
            table.armor[row] = armor_of(i);
        }
    }
    return table;
}

static size_t hurt_matches(const fighter_table *tables) {
    size_t matches = 0;
    for (size_t kind = 0; kind < FIGHTER_KINDS; kind++) {
        if ((kind & (IS_PLAYER | IS_INVINCIBLE)) == IS_PLAYER ||
            (kind & (IS_ENEMY | IS_BOSS)) == IS_ENEMY) {
            const fighter_table *table = &tables[kind];
            hurt_rows(table->health, table->damage, table->armor, table->count);
            matches += table->count;
        }
    }
    return matches;
}

static void query_dynamic(bench_sample *sample) {
    fighter_table tables[FIGHTER_KINDS];
    for (size_t kind = 0; kind < FIGHTER_KINDS; kind++) {
        tables[kind] = make_fighters(kind, sample->size.count);
    }
    while (sample_repeat(sample)) {
        size_t matches = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            matches += hurt_matches(tables);
            barrier();
        }
        sample_stop(sample, matches);
    }
    for (size_t kind = 0; kind < FIGHTER_KINDS; kind++) {
        sample->checksum += hash_rows(tables[kind].health, sizeof(Health), tables[kind].count);
        free(tables[kind].health);
        free(tables[kind].damage);
        free(tables[kind].armor);
    }
}

static void query_value(bench_sample *sample) {
    const bench_size size = sample->size;
    Health *health = allocate(size.count, sizeof *health);
    Damage *damage = allocate(size.count, sizeof *damage);
    for (size_t i = 0; i < size.count; i++) {
        health[i] = random_health_of(i);
        damage[i] = damage_of(i);
    }
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sample->checksum += sum_weak_rows(health, damage, size.count);
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
    }
    free(health);
    free(damage);
}

static void tree_propagate(bench_sample *sample) {
    const bench_size size = sample->size;
    Local *local = allocate(size.count, sizeof *local);
    Global *global = allocate(size.count, sizeof *global);
    uint32_t *parent = allocate(size.count, sizeof *parent);
    for (size_t node = 0; node < size.count; node++) {
        local[node] = local_of(node);
        parent[node] = node > 0 ? (uint32_t)parent_of(node) : 0;
    }
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            global[0] = place_node(&local[0], NULL);
            for (size_t node = 1; node < size.count; node++) {
                global[node] = place_node(&local[node], &global[parent[node]]);
            }
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
    }
    sample->checksum = hash_rows(global, sizeof *global, size.count);
    free(local);
    free(global);
    free(parent);
}

const bench_case plain_iterate_cases[] = {
    {"iter_1m", iterate, NULL},
    {"query_update", iterate, NULL},
    {"iter_10k", iterate, NULL},
    {"cpp_iter", iterate, NULL},
    {"iter_fragmented", iterate_fragmented, NULL},
    {"iter_archetypes", iterate_fragmented, NULL},
    {"query_dynamic", query_dynamic, NULL},
    {"query_value", query_value, NULL},
    {"tree_propagate", tree_propagate, NULL},
    {0},
};

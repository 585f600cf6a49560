#include "twin.h"

#include <quoin/snapshot.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

QN_COMPONENT(Health, (int32_t, hp));
QN_COMPONENT(Mana, (float, points));
QN_COMPONENT(Position, (float, x), (float, y));
QN_COMPONENT(Aim, (qn_entity, prey));
QN_COMPONENT(Weighted, (int32_t, weight));
QN_TAG(Enemy);
QN_TAG(Boss);

const twin_field twin_fields[FIELD_COUNT] = {
    {"Health", "hp", QN_KIND_I32, offsetof(Health, hp)},
    {"Mana", "points", QN_KIND_F32, offsetof(Mana, points)},
    {"Position", "x", QN_KIND_F32, offsetof(Position, x)},
    {"Position", "y", QN_KIND_F32, offsetof(Position, y)},
};

const twin_relation twin_relations[RELATION_COUNT] = {
    {"Likes", {.relation = true, .many = true}, true},
    {"Follows", {.relation = true}, false},
    {"IsA", {.relation = true, .acyclic = true}, false},
    {"ChildOf", {.relation = true, .acyclic = true, .owned = true}, false},
    {"Allied", {.relation = true, .many = true, .symmetric = true}, true},
    {"Married", {.relation = true, .symmetric = true}, false},
};

static const char schema[] =
    "CREATE TABLE entity (id INTEGER PRIMARY KEY, Enemy DEFAULT 0, Boss DEFAULT 0,"
    "    Disabled DEFAULT 0, Health DEFAULT 0, Mana DEFAULT 0, Position DEFAULT 0,"
    "    hp, points, x, y, prey, placed);"
    "CREATE TABLE link (relation TEXT, source INTEGER, target INTEGER, weight,"
    "    PRIMARY KEY (relation, source, target));"
    "CREATE INDEX link_back ON link (relation, target);"
    "CREATE TABLE reach (relation TEXT, source INTEGER, target INTEGER,"
    "    PRIMARY KEY (relation, source, target));"
    "CREATE INDEX reach_back ON reach (relation, target);"
    "CREATE TABLE heir (relation TEXT, component TEXT, entity INTEGER, holder INTEGER,"
    "    PRIMARY KEY (relation, component, entity));"
    "CREATE VIEW owns (component, entity) AS SELECT 'Health', id FROM entity WHERE Health"
    "    UNION ALL SELECT 'Mana', id FROM entity WHERE Mana"
    "    UNION ALL SELECT 'Position', id FROM entity WHERE Position;";

static const char derivation[] =
    "UPDATE entity SET placed = coalesce(abs(x) < 1e30 AND abs(y) < 1e30, 0);"
    "DELETE FROM reach;"
    "WITH RECURSIVE path (relation, source, target) AS ("
    "    SELECT relation, source, target FROM link UNION"
    "    SELECT path.relation, path.source, link.target FROM path"
    "    CROSS JOIN link ON link.relation = path.relation AND link.source = path.target)"
    "INSERT INTO reach SELECT * FROM path;"
    "DELETE FROM heir;"
    "WITH RECURSIVE line (relation, component, entity, holder) AS ("
    "    SELECT column1, component, entity, entity"
    "    FROM owns, (VALUES ('Follows'), ('IsA'), ('ChildOf'), ('Married')) UNION"
    "    SELECT line.relation, component, source, holder FROM line"
    "    CROSS JOIN link ON link.relation = line.relation AND link.target = line.entity"
    "    CROSS JOIN entity below ON below.id = source WHERE NOT CASE component"
    "        WHEN 'Health' THEN Health WHEN 'Mana' THEN Mana ELSE Position END)"
    "INSERT INTO heir SELECT * FROM line;";

qn_component twin_component(const char *name) {
    return qn_component_id(name, strlen(name));
}

double twin_read_field(const twin_field *field, const void *value) {
    const void *place = (const char *)value + field->offset;
    if (field->kind == QN_KIND_I32) {
        return *(const int32_t *)place;
    }
    return *(const float *)place;
}

sqlite3_stmt *twin_prepare(twin *both, const char *sql) {
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(both->database, sql, -1, &statement, NULL) != SQLITE_OK) {
        fail_test("%s in %s", sqlite3_errmsg(both->database), sql);
    }
    return statement;
}

// Runs statements, and gives the first cell of the last row that they return, or zero.
QN_PRINTF(2, 3) static int64_t execute(twin *both, const char *format, ...) {
    char sql[2048];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(sql, sizeof sql, format, arguments);
    va_end(arguments);
    assert_in_range(length, 1, sizeof sql - 1);

    int64_t cell = 0;
    for (const char *rest = sql; *rest != '\0';) {
        sqlite3_stmt *statement = NULL;
        sqlite3_prepare_v2(both->database, rest, -1, &statement, &rest);
        while (sqlite3_step(statement) == SQLITE_ROW) {
            cell = sqlite3_column_int64(statement, 0);
        }
        if (statement == NULL || sqlite3_finalize(statement) != SQLITE_OK) {
            fail_test("%s in %s", sqlite3_errmsg(both->database), sql);
        }
    }
    return cell;
}

static int print_row(void *context, int count, char **cells, char **names) {
    (void)context;
    for (int i = 0; i < count; i++) {
        if (cells[i] != NULL) {
            fprintf(stderr, "%s=%s ", names[i], cells[i]);
        }
    }
    fprintf(stderr, "\n");
    return 0;
}

void twin_print(const twin *both) {
    fprintf(stderr, "wrap: %g, %g\n", both->wrap[0], both->wrap[1]);
    sqlite3_exec(both->database, "SELECT * FROM entity; SELECT * FROM link", print_row, NULL, NULL);
}

// What is left of `value` after whole turns of a wrapped axis: from zero up to its length.
static double wrapped(double value, double length) {
    return value - floor(value / length) * length;
}

// gap(a, b, wrap): the shortest way between two coordinates.
static void sql_gap(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    double gap = fabs(sqlite3_value_double(values[0]) - sqlite3_value_double(values[1]));
    double length = sqlite3_value_double(values[2]);
    if (length > 0) {
        gap = fmin(wrapped(gap, length), wrapped(-gap, length));
    }
    sqlite3_result_double(context, gap);
}

// spans(low, high, value, wrap): whether the value, or any copy of it, lies between the two.
static void sql_spans(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    double low = sqlite3_value_double(values[0]);
    double ahead = sqlite3_value_double(values[2]) - low;
    double length = sqlite3_value_double(values[3]);
    if (length > 0) {
        ahead = wrapped(ahead, length);
    }
    sqlite3_result_int(context, ahead >= 0 && ahead <= sqlite3_value_double(values[1]) - low);
}

static int population_of(twin *both) {
    return (int)execute(both, "SELECT count(*) FROM entity");
}

qn_entity twin_pick(twin *both) {
    int place = random_below(&both->random, population_of(both));
    return (qn_entity)execute(both, "SELECT id FROM entity ORDER BY id LIMIT 1 OFFSET %d", place);
}

double twin_coordinate(twin *both) {
    if (random_one_in(&both->random, 8)) {
        return random_below(&both->random, 6 * SIDE) / 2.0 - SIDE;
    }
    return random_below(&both->random, 2 * SIDE) / 2.0;
}

static void set_health(twin *both, qn_entity entity) {
    int hp = random_below(&both->random, VALUES);
    Health *health = qn_get_mut(both->test.world, entity, Health);
    if (health != NULL && random_one_in(&both->random, 2)) {
        health->hp = hp;
    } else {
        assert_ok(qn_set(both->test.world, entity, Health, {hp}));
    }
    execute(both, "UPDATE entity SET Health = 1, hp = %d WHERE id = %lld", hp, (long long)entity);
}

static void set_mana(twin *both, qn_entity entity) {
    double points = random_below(&both->random, 2 * VALUES) / 2.0;
    assert_ok(qn_set(both->test.world, entity, Mana, {(float)points}));
    execute(both, "UPDATE entity SET Mana = 1, points = %.1f WHERE id = %lld", points,
            (long long)entity);
}

static void set_position(twin *both, qn_entity entity) {
    double x = twin_coordinate(both);
    double y = twin_coordinate(both);
    execute(both, "UPDATE entity SET Position = 1, x = %.1f, y = %.1f WHERE id = %lld", x, y,
            (long long)entity);
    if (random_one_in(&both->random, 12)) {
        x = NAN;
        execute(both, "UPDATE entity SET x = NULL WHERE id = %lld", (long long)entity);
    } else if (random_one_in(&both->random, 24)) {
        y = INFINITY;
        execute(both, "UPDATE entity SET y = 9e999 WHERE id = %lld", (long long)entity);
    }
    assert_ok(qn_set(both->test.world, entity, Position, {(float)x, (float)y}));
}

// The reference stays when its entity dies, and must then not be taken for the slot's next one.
static void set_aim(twin *both, qn_entity entity) {
    qn_entity prey = twin_pick(both);
    assert_ok(qn_set(both->test.world, entity, Aim, {prey}));
    execute(both, "UPDATE entity SET prey = %lld WHERE id = %lld", (long long)prey,
            (long long)entity);
}

static void remove_value(twin *both, qn_entity entity) {
    const char *component = twin_fields[random_below(&both->random, FIELD_COUNT)].component;
    assert_ok(qn_remove_id(both->test.world, entity, twin_component(component)));
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (strcmp(twin_fields[i].component, component) == 0) {
            execute(both, "UPDATE entity SET %s = 0, %s = NULL WHERE id = %lld", component,
                    twin_fields[i].name, (long long)entity);
        }
    }
}

static void set_tags(twin *both, qn_entity entity) {
    static const struct {
        const char *name;
        int one_in;
    } tags[] = {{"Enemy", 2}, {"Boss", 3}, {"Disabled", 7}};
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        bool present = random_one_in(&both->random, tags[i].one_in);
        if (present) {
            assert_ok(qn_add_id(both->test.world, entity, twin_component(tags[i].name)));
        } else {
            assert_ok(qn_remove_id(both->test.world, entity, twin_component(tags[i].name)));
        }
        execute(both, "UPDATE entity SET %s = %d WHERE id = %lld", tags[i].name, present,
                (long long)entity);
    }
}

// Followed by a statement, which finds in `below` the entity and all that lead to it.
#define WITH_BELOW                                                                     \
    "WITH RECURSIVE below (id) AS (VALUES (%lld) UNION SELECT source FROM link, below" \
    "    WHERE relation = '%s' AND target = id) "

static void delete_links_from(twin *both, const twin_relation *relation, qn_entity source) {
    execute(both, "DELETE FROM link WHERE relation = '%s' AND %lld IN (source, %s)", relation->name,
            (long long)source, relation->is.symmetric ? "target" : "source");
}

static void insert_link(twin *both, const twin_relation *relation, qn_entity source,
                        qn_entity target, int weight) {
    execute(both, "REPLACE INTO link VALUES ('%s', %lld, %lld, %d)", relation->name,
            (long long)source, (long long)target, weight);
}

static void link_to(twin *both, const twin_relation *relation, qn_entity source, qn_entity target) {
    if (relation->is.acyclic && execute(both, WITH_BELOW "SELECT %lld IN below", (long long)source,
                                        relation->name, (long long)target)) {
        return;
    }
    Weighted data = {random_below(&both->random, VALUES)};
    assert_ok(qn_link_id(both->test.world, source, twin_component(relation->name), target,
                         relation->weighted ? sizeof data : 0, relation->weighted ? &data : NULL));
    if (!relation->is.many) {
        delete_links_from(both, relation, source);
    }
    if (!relation->is.many && relation->is.symmetric) {
        delete_links_from(both, relation, target);
    }
    insert_link(both, relation, source, target, data.weight);
    if (relation->is.symmetric) {
        insert_link(both, relation, target, source, data.weight);
    }
}

// Likes is the likeliest, so that some entities have several targets.
static const twin_relation *pick_relation(twin *both) {
    return &twin_relations[random_below(&both->random, RELATION_COUNT + 1) % RELATION_COUNT];
}

static void add_link(twin *both, qn_entity entity) {
    const twin_relation *relation = pick_relation(both);
    qn_entity other = twin_pick(both);
    link_to(both, relation, entity, other);
    if (random_one_in(&both->random, 5)) {
        link_to(both, relation, other, entity);
    }
}

static void remove_link(twin *both, qn_entity entity) {
    const twin_relation *relation = pick_relation(both);
    qn_component id = twin_component(relation->name);
    long long source = (long long)entity;
    long long target =
        execute(both, "SELECT target FROM link WHERE relation = '%s' AND source = %lld",
                relation->name, source);
    if (target == 0 || random_one_in(&both->random, 3)) {
        assert_ok(qn_unlink_all_id(both->test.world, entity, id));
        delete_links_from(both, relation, entity);
        return;
    }
    assert_ok(qn_unlink_id(both->test.world, entity, id, (qn_entity)target));
    execute(both,
            "DELETE FROM link WHERE relation = '%s' AND ((source, target) = (%lld, %lld)"
            "    OR %d AND (target, source) = (%lld, %lld))",
            relation->name, source, target, relation->is.symmetric, source, target);
}

static qn_entity spawn(twin *both) {
    qn_entity entity = qn_spawn(both->test.world);
    execute(both, "INSERT INTO entity (id) VALUES (%lld)", (long long)entity);
    set_tags(both, entity);
    if (!random_one_in(&both->random, 3)) {
        set_health(both, entity);
    }
    if (random_one_in(&both->random, 2)) {
        set_mana(both, entity);
    }
    if (!random_one_in(&both->random, 5)) {
        set_position(both, entity);
    }
    if (random_one_in(&both->random, 2)) {
        set_aim(both, entity);
    }
    return entity;
}

static void add_links(twin *both, qn_entity entity) {
    for (int i = 0; i < 5; i++) {
        add_link(both, entity);
    }
}

// The newcomers take the slots of those that died.
static void despawn_and_refill(twin *both, qn_entity entity) {
    assert_ok(qn_despawn(both->test.world, entity));
    execute(both,
            WITH_BELOW "DELETE FROM entity WHERE id IN below;"
                       "DELETE FROM link WHERE source NOT IN (SELECT id FROM entity)"
                       "    OR target NOT IN (SELECT id FROM entity)",
            (long long)entity, "ChildOf");
    int wanted = both->population - random_below(&both->random, 3);
    while (population_of(both) < wanted) {
        add_links(both, spawn(both));
    }
}

static void run_update(twin *both) {
    static const struct {
        const char *query;
        const char *update;
        const char *sql;
    } updates[] = {
        {"mut Health, Enemy", "Health.hp = 7 - Health.hp", "hp = 7 - hp WHERE Enemy"},
        {"mut Health, Health.hp == 3", "Health.hp = 5", "hp = 5 WHERE hp = 3"},
        {"mut Mana Health", "Mana.points = Health.hp", "points = hp WHERE Mana AND Health"},
        {"mut Position, !Boss", "Position.x = 11 - Position.x", "x = 11 - x WHERE NOT Boss"},
        {"mut Health @friend, Likes[@friend]", "Health.hp = (Health.hp + 1) % 8",
         "hp = (hp + (SELECT count(*) FROM link WHERE relation = 'Likes' AND source = id)) % 8"
         " WHERE Health"},
        {"mut Health @friend:Mana, Allied[@friend]",
         "Health.hp = max(Health.hp, floor(@friend:Mana.points))",
         "hp = max(hp, (SELECT CAST(coalesce(max(friend.points), 0) AS INTEGER) FROM link"
         "    JOIN entity friend ON friend.id = target"
         "    WHERE relation = 'Allied' AND source = entity.id)) WHERE Health"},
    };
    int choice = random_below(&both->random, (int)COUNT_OF(updates));
    qn_query *query = fixture_query(&both->test, updates[choice].query);
    qn_update *update = qn_update_create(query, updates[choice].update);
    if (update == NULL) {
        fail_test("%s", both->test.error.message);
    }
    assert_ok(qn_update_run(update, NULL));
    qn_query_destroy(query);
    execute(both, "UPDATE entity SET %s AND NOT Disabled", updates[choice].sql);
}

static void copy_tables(twin *both, const char *from, const char *to) {
    static const char *const tables[] = {"entity", "link"};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const char *table = tables[i];
        execute(both, "DELETE FROM %s%s; INSERT INTO %s%s SELECT * FROM %s%s", to, table, to, table,
                from, table);
    }
}

static void use_checkpoint(twin *both) {
    twin_past *past = &both->past;
    if (past->checkpoint != NULL && !random_one_in(&both->random, 3)) {
        assert_ok(qn_checkpoint_restore(both->test.world, past->checkpoint));
        copy_tables(both, "checkpoint_", "");
        return;
    }
    qn_checkpoint *taken = qn_checkpoint_take(both->test.world);
    assert_non_null(taken);
    qn_checkpoint_destroy(past->checkpoint);
    past->checkpoint = taken;
    copy_tables(both, "", "checkpoint_");
}

static void use_snapshot(twin *both) {
    twin_past *past = &both->past;
    if (past->snapshot == NULL) {
        past->snapshot = qn_snapshot_save_bytes(both->test.world, NULL, &past->snapshot_length);
        assert_non_null(past->snapshot);
        copy_tables(both, "", "snapshot_");
        return;
    }
    qn_snapshot_load_desc desc = {
        .bytes = past->snapshot, .length = past->snapshot_length, .replace = true};
    assert_ok(qn_snapshot_load(both->test.world, &desc));
    copy_tables(both, "snapshot_", "");
    qn_checkpoint_destroy(past->checkpoint);
    qn_memory_resize(both->test.world, past->snapshot, 0);
    *past = (twin_past){0};
}

void twin_stir(twin *both) {
    static void (*const changes[])(twin *, qn_entity) = {
        set_health, set_mana, set_position, remove_value,       set_tags,
        add_link,   add_link, remove_link,  despawn_and_refill, set_aim,
    };
    // Often there is only one, since a second could hide that the first went unnoticed.
    int count = random_one_in(&both->random, 2) ? 1 : 2 + random_below(&both->random, 6);
    for (int i = 0; i < count; i++) {
        int choice = random_below(&both->random, (int)COUNT_OF(changes) + 4);
        if (choice < (int)COUNT_OF(changes)) {
            changes[choice](both, twin_pick(both));
        } else if (choice == (int)COUNT_OF(changes)) {
            run_update(both);
        } else if (choice == (int)COUNT_OF(changes) + 1) {
            use_snapshot(both);
        } else {
            use_checkpoint(both);
        }
    }
    execute(both, "%s", derivation);
}

static void open_database(twin *both) {
    assert_int_equal(sqlite3_open(":memory:", &both->database), SQLITE_OK);
    sqlite3_create_function(both->database, "gap", 3, SQLITE_UTF8, NULL, sql_gap, NULL, NULL);
    sqlite3_create_function(both->database, "spans", 4, SQLITE_UTF8, NULL, sql_spans, NULL, NULL);
    execute(both, "PRAGMA temp_store = MEMORY; %s", schema);
    execute(both, "CREATE TABLE checkpoint_entity AS SELECT * FROM entity;"
                  "CREATE TABLE checkpoint_link AS SELECT * FROM link;"
                  "CREATE TABLE snapshot_entity AS SELECT * FROM entity;"
                  "CREATE TABLE snapshot_link AS SELECT * FROM link;");
}

static void register_components(twin *both) {
    qn_world *world = both->test.world;
    QN_REGISTER(world, Health, Aim, Enemy);
    qn_register(world, Mana, .is.sparse = true);
    qn_register(world, Boss, .is.sparse = true);
    qn_register(world, Position, .is.sparse = random_one_in(&both->random, 4));
    for (size_t i = 0; i < RELATION_COUNT; i++) {
        const twin_relation *relation = &twin_relations[i];
        if (qn_component_get_info(world, twin_component(relation->name)) == NULL) {
            qn_type type = relation->weighted ? *QN_TYPE(Weighted) : *QN_TYPE(Enemy);
            type.name = relation->name;
            qn_component_register(world, &(qn_component_desc){.type = &type, .is = relation->is});
        }
    }
}

void twin_open(twin *both, uint64_t seed, int population, bool indexed) {
    *both = (twin){.random = {seed}, .population = population};
    fixture_open(&both->test, NULL);
    open_database(both);
    register_components(both);

    both->wrap[0] = random_one_in(&both->random, 2) ? SIDE : 0;
    both->wrap[1] = random_one_in(&both->random, 2) ? SIDE : 0;
    qn_space_desc space = {.component = QN_ID(Position), .wrap = {both->wrap[0], both->wrap[1]}};
    assert_ok(qn_space_create(both->test.world, &space));
    if (indexed) {
        assert_non_null(qn_index_create(both->test.world, "Health.hp"));
        assert_non_null(qn_index_create(both->test.world, "Mana.points"));
        assert_non_null(qn_index_create(both->test.world, "Position.x"));
        assert_non_null(qn_index_create(both->test.world, "Aim.prey"));
    }

    for (int i = 0; i < population; i++) {
        spawn(both);
    }
    // Any more would make `reach` slow to fill.
    for (int i = 0; i < population && i < 40; i++) {
        add_links(both, twin_pick(both));
    }
    execute(both, "%s", derivation);
}

void twin_close(twin *both) {
    qn_memory_resize(both->test.world, both->past.snapshot, 0);
    fixture_close(&both->test);
    assert_int_equal(sqlite3_close(both->database), SQLITE_OK);
}

#include "cli/shell/verbs.h"
#include "cli/output/table.h"
#include "cli/session/declare.h"
#include "cli/session/load.h"
#include "cli/session/save.h"
#include "cli/shell/keyboard.h"
#include "cli/shell/request.h"
#include "cli/shell/spawn.h"
#include "sdk/text.h"

#include <math.h>
#include <string.h>

typedef struct verb {
    const char *name;
    const char *takes;
    const char *does;
    void (*run)(shell *sh, char *rest);
} verb;

static bool is_reader(const qn_query *query) {
    return strpbrk(qn_query_text(query), "+>") != NULL;
}

// A query that was asked before is the same reader, so that it sees what has changed since.
static qn_query *open_query(shell *sh, const char *words) {
    qn_query *query = qn_query_create(sh->work.world, &(qn_query_desc){.text = words});
    if (!is_reader(query)) {
        return query;
    }
    for (size_t i = 0; i < sh->readers.count; i++) {
        if (strcmp(qn_query_text(sh->readers.items[i]), qn_query_text(query)) == 0) {
            qn_query_destroy(query);
            return sh->readers.items[i];
        }
    }
    push_or_exit(&sh->readers, query);
    return query;
}

static void close_query(qn_query *query) {
    if (!is_reader(query)) {
        qn_query_destroy(query);
    }
}

static void answer(shell *sh, char *rest, answer_request request) {
    if (!request_read(sh->work.world, rest, &request)) {
        return;
    }
    qn_query *query = open_query(sh, rest);
    if (query != NULL) {
        answer_print(sh->work.world, query, &request);
        close_query(query);
    }
}

static void answer_as_table(shell *sh, char *rest) {
    answer(sh, rest, (answer_request){.rows.format = SHEET_TABLE});
}

static void answer_as_json(shell *sh, char *rest) {
    answer(sh, rest, (answer_request){.rows.format = SHEET_JSON});
}

static void answer_as_csv(shell *sh, char *rest) {
    answer(sh, rest, (answer_request){.rows.format = SHEET_CSV});
}

static void answer_as_count(shell *sh, char *rest) {
    answer(sh, rest, (answer_request){.form = ANSWER_COUNT});
}

static void answer_as_explanation(shell *sh, char *rest) {
    answer(sh, rest, (answer_request){.form = ANSWER_EXPLAIN});
}

static size_t entity_count(const shell *sh) {
    return qn_world_get_stats(sh->work.world).entities;
}

static void spawn(shell *sh, char *rest) {
    size_t before = entity_count(sh);
    if (spawn_described(&sh->work, rest)) {
        printf("spawned %td\n", (ptrdiff_t)(entity_count(sh) - before));
    }
}

static void despawn(shell *sh, char *rest) {
    size_t before = entity_count(sh);
    qn_query *query = open_query(sh, rest);
    if (query != NULL && qn_query_despawn(query) == QN_OK) {
        printf("despawned %td\n", (ptrdiff_t)(before - entity_count(sh)));
    }
    close_query(query);
}

// Leaves `value` as it is if there is no word left.
static bool take_number(const qn_world *world, char **rest, qn_kind kind, void *value) {
    const char *word = *rest;
    size_t length = strcspn(word, TEXT_SPACES);
    *rest = text_trim(*rest + length);
    return length == 0 ||
           qn_scalar_parse(world, qn_type_primitive(kind), value, word, length) == QN_OK;
}

static void step(shell *sh, char *rest) {
    qn_world *world = sh->work.world;
    uint32_t count = 1;
    float seconds = 1.0f / 60;
    if (!take_number(world, &rest, QN_KIND_U32, &count) ||
        !take_number(world, &rest, QN_KIND_F32, &seconds)) {
        return;
    }
    if (*rest != '\0' || !isfinite(seconds) || seconds < 0) {
        qn_fail(world, QN_ERROR_INVALID, "step takes a count, and the seconds in each step");
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (keyboard_interrupted() || qn_step(world, seconds) != QN_OK) {
            return;
        }
    }
}

static void add_cell(qn_writer *cells, const char *words) {
    text_write_printable(cells, words);
    table_end_cell(cells);
}

static void add_type(qn_writer *cells, const qn_component_info *info) {
    const bool is[] = {info->is.many,   info->is.owned,     info->is.acyclic, info->is.symmetric,
                       info->is.sparse, info->is.transient, info->is.hides};
    static const char *const words[] = {", many",   ", owned",     ", acyclic", ", symmetric",
                                        ", sparse", ", transient", ", hides"};
    add_cell(cells, info->name);
    if (info->is.relation) {
        qn_write_text(cells, "relation");
    } else {
        qn_write_text(cells, info->type->size == 0 ? "tag" : "component");
    }
    for (size_t i = 0; i < QN_COUNT_OF(is); i++) {
        qn_write_text(cells, is[i] ? words[i] : "");
    }
    table_end_cell(cells);
    qn_writer fields = text_writer();
    QN_WRITE_PRINTED(&fields, qn_type_format, info->type);
    add_cell(cells, fields.buffer);
    qn_writer_free(&fields);
}

static void list_types(shell *sh, char *rest) {
    const qn_world *world = sh->work.world;
    const qn_component_info *only = *rest ? qn_component_find(world, rest, strlen(rest)) : NULL;
    qn_writer cells = text_writer();
    for (size_t i = 0; qn_component_at(world, i) != NULL; i++) {
        if (*rest == '\0' || qn_component_at(world, i) == only) {
            add_type(&cells, qn_component_at(world, i));
        }
    }
    table_print(&cells, 3, stdout);
    qn_writer_free(&cells);
}

static void add_indexes(shell *sh, char *rest) {
    declare_indexes(sh->work.world, rest);
}

static void add_spaces(shell *sh, char *rest) {
    declare_spaces(sh->work.world, rest);
}

static void load(shell *sh, char *rest) {
    if (*rest == '\0') {
        qn_fail(sh->work.world, QN_ERROR_INVALID, "load takes the path of a file");
    } else if (!session_load(&sh->work, rest)) {
        sh->work.failed = true;
    }
}

static void save(shell *sh, char *rest) {
    session *work = &sh->work;
    if (*rest == '\0') {
        qn_fail(work->world, QN_ERROR_INVALID, "save takes the path of a file");
        return;
    }
    if (sh->input_failed) {
        qn_fail(work->world, QN_ERROR_STATE, "nothing is saved, since an earlier line failed");
        return;
    }
    work->save_path = rest;
    if (session_save(work)) {
        puts("saved");
    }
    work->save_path = NULL;
}

static void quit(shell *sh, char *rest) {
    (void)rest;
    sh->ended = true;
}

static void help(shell *sh, char *rest);

static const verb verbs[] = {
    {"query", "QUERY [; UPDATES]", "Print the matches as a table; the word may be left out",
     answer_as_table},
    {"json", "QUERY [; UPDATES]", "Print them as JSON", answer_as_json},
    {"csv", "QUERY [; UPDATES]", "Print them as comma-separated values", answer_as_csv},
    {"count", "QUERY [; UPDATES]", "Print how many there are", answer_as_count},
    {"explain", "QUERY [; UPDATES]", "Print how it would run", answer_as_explanation},
    {"spawn", "KEY: {COMPONENTS}", "Spawn entities, spelt as in a scene", spawn},
    {"despawn", "QUERY", "Despawn the matches, and what they own", despawn},
    {"step", "[COUNT [SECONDS]]", "Run the systems; by default once, for 1/60 s", step},
    {"types", "[NAME]", "List the components and relations", list_types},
    {"index", "FIELD", "Index a field, for equality and ranges", add_indexes},
    {"space", "NAME [FIELD...]", "Declare a position for within; may end in wrap LENGTH...",
     add_spaces},
    {"load", "FILE", "Load another file", load},
    {"save", "FILE", "Save the whole world as a scene or a snapshot", save},
    {"help", "", "Print this help", help},
    {"quit", "", "Leave, as Ctrl-D does, without saving", quit},
};

const char *verb_name(size_t index) {
    return index < QN_COUNT_OF(verbs) ? verbs[index].name : NULL;
}

static void help(shell *sh, char *rest) {
    (void)sh;
    (void)rest;
    for (size_t i = 0; verb_name(i) != NULL; i++) {
        printf("%-8s%-19s%s\n", verbs[i].name, verbs[i].takes, verbs[i].does);
    }
    printf("\nThe first three may end in options, as those of quoin query:\n"
           "  --summary LIST  --by LIST  --sort COLUMN  --descending  --limit N\n");
    printf("\nExamples:\n  mut Health, Player; Health.hp += 10\n"
           "  Health Team --summary count, mean(Health.hp) --by Team.id\n"
           "  spawn orc: {Health: {hp: 5}, ChildOf: \"@camp\"}\n");
}

// A first word that is no component, and nearer to a verb than to one, is a misspelt verb.
static const char *verb_meant(const qn_world *world, const char *word, size_t length) {
    qn_suggestion suggestion = {.wanted = word, .length = length};
    static const char *const of_queries[] = {"Entity", "Query", "mut",  "res",
                                             "has",    "any",   "allow"};
    for (size_t i = 0; i < QN_COUNT_OF(of_queries); i++) {
        qn_suggestion_offer(&suggestion, of_queries[i]);
    }
    for (size_t i = 0; qn_component_at(world, i) != NULL; i++) {
        qn_suggestion_offer(&suggestion, qn_component_at(world, i)->name);
    }
    const char *other = suggestion.nearest;
    for (size_t i = 0; verb_name(i) != NULL; i++) {
        qn_suggestion_offer(&suggestion, verb_name(i));
    }
    bool is_known = qn_component_get_info(world, qn_component_id(word, length)) != NULL;
    if (is_known || !qn_text_is_identifier(word, length) || suggestion.nearest == other) {
        return NULL;
    }
    return suggestion.nearest;
}

void verbs_run_line(shell *sh, char *line) {
    sh->work.failed = false;
    line = text_trim(line);
    if (*line == '\0' || *line == '#') {
        return;
    }
    size_t length = strcspn(line, TEXT_SPACES);
    for (size_t i = 0; verb_name(i) != NULL; i++) {
        if (strlen(verbs[i].name) == length && memcmp(verbs[i].name, line, length) == 0) {
            verbs[i].run(sh, text_trim(line + length));
            return;
        }
    }
    const char *meant = verb_meant(sh->work.world, line, length);
    if (meant != NULL) {
        qn_fail(sh->work.world, QN_ERROR_NOT_FOUND, "unknown verb '%.*s'; did you mean '%s'?",
                (int)length, line, meant);
    } else {
        answer_as_table(sh, line);
    }
}

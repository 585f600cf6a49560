// Describing a schedule, as a graph and as text.
#include "base/number.h"
#include "schedule/listing.h"
#include "schedule/order/order.h"
#include "schedule/order/sequence.h"

static const char *text_of(const qn_matcher *matcher) {
    return matcher != NULL ? matcher->text : NULL;
}

static qn_schedule_node describe(const qn_turn *turn) {
    const qn_system *system = turn->system;
    qn_schedule_node node = {.system = qn_system_describe(system),
                             .segment = turn->segment,
                             .wave = turn->wave,
                             .when = text_of(system->matchers[QN_WHEN]),
                             .depth = system->depth};
    const struct {
        bool has;
        const char *word;
    } traits[] = {{system->is_set, "set"},
                  {system->desc.exclusive, "exclusive"},
                  {system->divided && !system->parts_take_turns, "parallel"},
                  {system->parts_take_turns, "parts take turns"},
                  {system->desc.main_thread, "main thread"},
                  {system->desc.spawns, "spawns"},
                  {!system->enabled, "disabled"},
                  {system->cannot_run, "cannot run"}};
    // A set has none of the next five, so there is room for a null at the end.
    _Static_assert(QN_COUNT_OF(traits) <= QN_COUNT_OF(node.traits), "the list ends with null");
    for (size_t i = 0, count = 0; i < QN_COUNT_OF(traits); i++) {
        if (traits[i].has) {
            node.traits[count++] = traits[i].word;
        }
    }
    for (size_t i = 0, count = 0; i < QN_MAX_SYSTEM_QUERIES; i++) {
        if (system->matchers[i] != NULL) {
            node.queries[count++] = system->matchers[i]->text;
        }
    }
    return node;
}

static qn_reason why_after(qn_core *core, const qn_turn *earlier, const qn_turn *later) {
    if (qn_system_precedes(earlier->system, later->system)) {
        return (qn_reason){"ordered by `before` or `after`", ""};
    }
    if (earlier->segment == later->segment) {
        return qn_systems_conflict(core, earlier->system, later->system);
    }
    bool alone = earlier->system->desc.exclusive || later->system->desc.exclusive;
    if (alone && earlier + 1 == later) {
        return (qn_reason){"an exclusive system runs alone", ""};
    }
    return (qn_reason){NULL, ""};
}

// The schedule with its turns up to date, or null after reporting why not.
static const qn_schedule *need_ordered(qn_world *world, const char *name) {
    if (qn_need_stepping_thread(world, "explain a schedule") != QN_OK) {
        return NULL;
    }
    qn_schedule *schedule = qn_scheduler_need(world, name);
    // The turns of one that is running must stay as they are.
    if (schedule == NULL || qn_schedule_is_in_use(schedule)) {
        return schedule;
    }
    if (!schedule->ordered || qn_schedule_is_outdated(schedule, qn_store_of(world))) {
        // A failure of just one system leaves the order good, and shows among its traits.
        qn_schedule_order(world, schedule);
    }
    return schedule->ordered ? schedule : NULL;
}

qn_status qn_schedule_visit(qn_world *world, const char *name, const qn_schedule_visitor *visitor) {
    const qn_schedule *schedule = need_ordered(world, name);
    if (schedule == NULL) {
        return qn_failure(world);
    }
    const qn_turn *turns = schedule->turns.items;
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        qn_schedule_node node = describe(&turns[i]);
        visitor->on_system(&node, visitor->context);
        for (uint32_t j = 0; j < i; j++) {
            qn_reason reason = why_after(world->core_, &turns[j], &turns[i]);
            if (reason.text != NULL) {
                char text[2 * QN_MAX_NAME];
                qn_writer writer = qn_writer_make(text, sizeof text);
                qn_write_format(&writer, "%s%s", reason.text, reason.component);
                visitor->on_wait(turns[j].system->desc.name, text, visitor->context);
            }
        }
    }
    return QN_OK;
}

typedef struct schedule_text {
    qn_writer writer;
    uint32_t segment;
    int indent; // of the last system: members stand further in than their set
} schedule_text;

#define SYNC_POINT "-- sync point: queued changes are applied\n"

// It writes nothing for null `text`.
static void explain_detail(schedule_text *so_far, const char *label, const char *text) {
    if (text != NULL) {
        qn_write_format(&so_far->writer, "%*s  %s: %s\n", so_far->indent, "", label, text);
    }
}

static void explain_seconds(schedule_text *so_far, const char *label, double seconds) {
    if (seconds > 0) {
        qn_write_format(&so_far->writer, "%*s  %s: ", so_far->indent, "", label);
        qn_write_real(&so_far->writer, (float)seconds, true);
        qn_write_text(&so_far->writer, " s\n");
    }
}

static void explain_system(const qn_schedule_node *node, void *context) {
    schedule_text *so_far = context;
    qn_writer *writer = &so_far->writer;
    so_far->indent = 2 * (int)node->depth;
    qn_write_format(writer, "%s%*s%s (wave %u", node->segment != so_far->segment ? SYNC_POINT : "",
                    so_far->indent, "", node->system.name, (unsigned)node->wave + 1);
    so_far->segment = node->segment;
    for (size_t i = 0; node->traits[i] != NULL; i++) {
        qn_write_format(writer, ", %s", node->traits[i]);
    }
    qn_write_text(writer, ")\n");
    for (size_t i = 0; node->queries[i] != NULL; i++) {
        explain_detail(so_far, "query", node->queries[i]);
    }
    explain_detail(so_far, "when", node->when);
    explain_detail(so_far, "during", node->system.during);
    explain_detail(so_far, "on enter", node->system.on_enter);
    explain_detail(so_far, "on exit", node->system.on_exit);
    explain_seconds(so_far, "every", node->system.every);
    explain_seconds(so_far, "fixed", node->system.fixed);
}

static void explain_wait(const char *earlier, const char *reason, void *context) {
    schedule_text *so_far = context;
    qn_write_format(&so_far->writer, "%*s  after %s: %s\n", so_far->indent, "", earlier, reason);
}

size_t qn_schedule_explain(qn_world *world, const char *name, char *buffer, size_t capacity) {
    schedule_text all = {.writer = qn_writer_make(buffer, capacity)};
    if (qn_schedule_visit(world, name,
                          &(qn_schedule_visitor){explain_system, explain_wait, &all}) != QN_OK) {
        return 0;
    }
    qn_write_text(&all.writer, all.writer.length == 0 ? "no systems\n" : SYNC_POINT);
    return all.writer.length;
}

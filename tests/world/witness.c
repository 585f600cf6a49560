#include "witness.h"

#include <stdio.h>
#include <string.h>

void witness_note(witness *heard, const char *format, ...) {
    char note[128];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    const size_t used = strlen(heard->text);
    assert_true(used + strlen(note) + 2 < sizeof heard->text);
    (void)snprintf(heard->text + used, sizeof heard->text - used, "%s%s", used > 0 ? "; " : "",
                   note);
}

static void hear(const qn_event *event, void *context) {
    static const char *const kinds[] = {"", "add", "set", "remove", "link", "unlink", "emit"};
    const bool of_link = event->target != 0;
    witness_note(context, "%s %s %s%s%s", kinds[event->kind],
                 qn_component_get_info(event->world, event->component)->name,
                 event->entity != 0 ? name_of(event->world, event->entity) : "null",
                 of_link ? " " : "", of_link ? name_of(event->world, event->target) : "");
}

void witness_watch(witness *heard, qn_world *world, qn_component component) {
    const bool relation = qn_component_get_info(world, component)->is.relation;
    qn_observer_desc desc = {.component = component, .callback = hear, .context = heard};
    for (desc.on = QN_ON_ADD; desc.on <= QN_ON_EMIT; desc.on++) {
        if (desc.on == QN_ON_SET ||
            relation == (desc.on == QN_ON_LINK || desc.on == QN_ON_UNLINK)) {
            assert_ok(qn_observer_add(world, &desc));
        }
    }
}

qn_entity spawn_named(qn_world *world, const char *name) {
    const qn_entity entity = qn_spawn(world, QN(Name, {name}));
    assert_int_not_equal(entity, 0);
    return entity;
}

const char *name_of(const qn_world *world, qn_entity entity) {
    const qn_name *name = qn_get(world, entity, Name);
    return name != NULL ? name->value : "?";
}

void check_walk(qn_walk walk, const char *expected, const char *file, int line) {
    const qn_world *world = walk.world_;
    char names[256] = "";
    while (qn_walk_next(&walk)) {
        const size_t used = strlen(names);
        (void)snprintf(names + used, sizeof names - used, "%s%s", used > 0 ? " " : "",
                       name_of(world, walk.entity));
    }
    check_status(walk.status, QN_OK, file, line);
    check_same_text(names, expected, file, line);
}

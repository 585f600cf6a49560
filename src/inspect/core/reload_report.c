// Keeping a report of the last reload, from a scene's callbacks.
#include "inspect/core/inspector.h"
#include "inspect/core/place.h"
#include "sdk/core.h"

#include <stdio.h>
#include <string.h>

#define KEEP(array, text) (void)snprintf(array, sizeof(array), "%s", (text) != NULL ? (text) : "")

static qn_reload_report *open_report(qn_inspector *inspector) {
    qn_reload_report *report = &inspector->reload;
    if (!report->is_open) {
        memset(report->counts, 0, sizeof report->counts);
        report->change_count = 0;
        report->problem_count = 0;
        report->is_open = true;
    }
    return report;
}

// Null if the change leaves no value, or an observer has taken that away.
static const char *value_after(const qn_world *world, const qn_scene_change *change,
                               const qn_component_info *info) {
    if (change->kind != QN_SCENE_SET && change->kind != QN_SCENE_ADD &&
        change->kind != QN_SCENE_LINK) {
        return NULL;
    }
    if (change->entity == 0) {
        return qn_get_resource_id(world, info->component, info->type->size);
    }
    if (!qn_alive(world, change->entity) ||
        (info->is.relation && !qn_alive(world, change->target))) {
        return NULL;
    }
    return qn_edit_place_read(world, (qn_edit_place){change->entity, info, change->target});
}

// The fields that were written, with their values; or for a migration those that the type now has.
static void describe_fields(const qn_world *world, const qn_scene_change *change, char *text) {
    qn_writer out = qn_writer_make(text, QN_KEPT_TEXT);
    text[0] = '\0';
    const qn_component_info *info =
        change->component.id != 0 ? qn_component_get_info(world, change->component) : NULL;
    const char *value = info != NULL ? value_after(world, change, info) : NULL;
    if (info == NULL || (value == NULL && change->kind != QN_SCENE_MIGRATE)) {
        return;
    }
    for (size_t i = 0; i < info->type->count; i++) {
        const qn_field *field = &info->type->fields[i];
        if (change->kind == QN_SCENE_SET && (change->fields >> QN_MIN(i, 63) & 1) == 0) {
            continue;
        }
        char printed[QN_KEPT_TEXT];
        if (value != NULL) {
            qn_print_value(world, field->type, value + field->offset, QN_PRINT_PLAIN, printed,
                           sizeof printed);
        } else {
            qn_type_format(field->type, printed, sizeof printed);
        }
        qn_write_format(&out, "%s%s: %s", out.length > 0 ? ", " : "", field->name, printed);
    }
    if (out.length >= QN_KEPT_TEXT) {
        memcpy(text + QN_KEPT_TEXT - sizeof "...", "...", sizeof "...");
    }
}

void qn_inspector_on_change(const qn_scene_change *change, void *inspector) {
    if (inspector == NULL) {
        return;
    }
    qn_reload_report *report = open_report(inspector);
    report->counts[change->kind]++;
    if (report->change_count++ < QN_KEPT_CHANGES) {
        qn_kept_change *kept = &report->changes[report->change_count - 1];
        kept->kind = change->kind;
        kept->entity = change->entity;
        kept->target = change->target;
        KEEP(kept->key, change->key);
        KEEP(kept->component, change->component.name);
        describe_fields(((qn_inspector *)inspector)->world, change, kept->fields);
    }
}

static void keep_problem(qn_reload_report *report, const char *text) {
    if (report->problem_count < QN_KEPT_PROBLEMS) {
        KEEP(report->problems[report->problem_count], text);
    }
    report->problem_count++;
}

void qn_inspector_on_problem(const qn_scene_problem *problem, void *inspector) {
    if (inspector != NULL) {
        keep_problem(open_report(inspector), problem->text);
    }
}

void qn_inspector_note_file(qn_inspector *inspector, const char *path, const char *error) {
    if (inspector == NULL) {
        return;
    }
    qn_reload_report *report = open_report(inspector);
    if (error != NULL && report->problem_count == 0) {
        keep_problem(report, error);
    }
    KEEP(report->path, path);
    qn_failures_note_file(&inspector->failures, report->path, error);
    report->failed = error != NULL;
    report->time = time(NULL);
    report->is_open = false;
    report->number++;
}

void qn_inspector_on_reload(qn_scene scene, qn_status status, void *inspector) {
    if (inspector == NULL) {
        return;
    }
    const qn_world *world = ((qn_inspector *)inspector)->world;
    qn_scene_info info = {0};
    if (qn_alive(world, scene.record)) {
        qn_scene_get_info(world, scene, &info);
    }
    qn_inspector_note_file(inspector, info.path,
                           status != QN_OK ? qn_last_error(world)->message : NULL);
}

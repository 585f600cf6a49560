// Keeping a report of the last reload, from a scene's callbacks.
#include "inspect/core/inspector.h"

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

#include "saving.h"

#include <stdlib.h>

static void keep_warning(const char *message, void *context) {
    draft_add(context, "%s\n", message);
}

saved save_with(fixture *test, qn_scene_save_desc desc) {
    draft warnings = {0};
    draft text = {0};
    draft_add(&warnings, "%s", "");
    desc.on_warning = keep_warning;
    desc.context = &warnings;
    char *given = qn_scene_save_text(test->world, &desc);
    if (given == NULL) {
        fail_test("the save was refused: %s", test->error.message);
    }
    draft_add(&text, "%s", given);
    qn_memory_resize(test->world, given, 0);
    return (saved){text.text, warnings.text};
}

void saved_free(saved *result) {
    free(result->text);
    free(result->warnings);
}

void check_saves(fixture *test, qn_scene_save_desc desc, const char *text, const char *warnings,
                 const char *file, int line) {
    saved first = save_with(test, desc);
    check_same_text(first.text, text, file, line);
    check_same_text(first.warnings, warnings, file, line);
    fixture fresh;
    fixture_open(&fresh, NULL);
    load(&fresh, first.text);
    saved second = save_with(&fresh, (qn_scene_save_desc){.json = desc.json});
    check_same_text(second.text, text, file, line);
    check_same_text(second.warnings, "", file, line);
    fixture_close(&fresh);
    saved_free(&first);
    saved_free(&second);
}

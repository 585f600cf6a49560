// Saving a fixture's world, and loading the result into another.
#ifndef QUOIN_TESTS_SCENE_SAVING_H
#define QUOIN_TESTS_SCENE_SAVING_H

#include "loading.h"

#include <quoin/save.h>

typedef struct saved {
    char *text;
    char *warnings; // a line each
} saved;

// The save must succeed.
saved save_with(fixture *test, qn_scene_save_desc desc);
void saved_free(saved *result);

// The text must be as expected, and so must that of a new world which loads it and saves it again.
#define assert_saves(test, desc, text, warnings) \
    check_saves(test, desc, text, warnings, __FILE__, __LINE__)
void check_saves(fixture *test, qn_scene_save_desc desc, const char *text, const char *warnings,
                 const char *file, int line);

#endif

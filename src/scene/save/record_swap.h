// Saving over the file of a loaded scene. A reload applies the difference between a scene's record
// and its file, so the save gives the scene the record that loading the new file would have.
#ifndef QUOIN_SCENE_SAVE_RECORD_SWAP_H
#define QUOIN_SCENE_SAVE_RECORD_SWAP_H

#include "scene/record/last_save.h"
#include "scene/save/saver.h"

// Zero if no scene is concerned.
typedef struct qn_record_swap {
    const qn_type *type;
    qn_record *live; // in the world
    qn_record next;
    qn_last_save *last_save;
} qn_record_swap;

// Does all that can fail, once the saver has written its text. It refuses a save after which a
// reload would double entities. Nothing may change the world until the swap is finished.
bool qn_record_swap_prepare(qn_saver *saver, const char *path, qn_record_swap *swap);

// Puts the new record in place if the file has been replaced, and frees the one that is left.
void qn_record_swap_finish(const qn_world *world, qn_record_swap *swap, bool replaced);

#endif

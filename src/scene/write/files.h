// The files of a write-back: their text as it was read and as it is to be, and replacing them.
#ifndef QUOIN_SCENE_WRITE_FILES_H
#define QUOIN_SCENE_WRITE_FILES_H

#include "scene/parse/node.h"
#include "scene/text/draft.h"

typedef struct qn_edited_file {
    const char *name;
    qn_source bytes; // as they were read
    qn_draft_file draft;
    qn_char_list text;      // once rendered, unless that changed nothing
    qn_char_list new_bytes; // in the file's encoding
    bool is_edited;
    bool is_replaced;
} qn_edited_file;

// Zero is empty.
typedef struct qn_edited_files {
    QN_VECTOR(qn_edited_file *) list; // the top one first; none of them is a model
    qn_dictionary by_name;
} qn_edited_files;

// Parses a file that has just been opened. Unless it is a model, it takes the source over.
bool qn_files_parse(qn_load *load, qn_edited_files *files, const char *name, qn_source *source,
                    qn_doc_node *root);

// Gives each file that has been edited its new text and bytes.
bool qn_files_render(qn_load *load, qn_edited_files *files);

// Lends out the bytes that a file is to have. False if it is none of these files.
bool qn_files_lend(const qn_edited_files *files, const char *name, qn_source *source);

// Replaces the edited files. All are written out and synced before the first is renamed, and one
// that has changed since it was read fails them all.
bool qn_files_replace(qn_load *load, const qn_edited_files *files);

// Gives the files that have been replaced their old bytes again.
void qn_files_restore(qn_load *load, const qn_edited_files *files);

void qn_files_free(const qn_world *world, qn_edited_files *files);

#endif

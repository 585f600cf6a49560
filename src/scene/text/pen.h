// Writing a draft's text piece by piece: stretches of its source, scalars and line breaks.
#ifndef QUOIN_SCENE_TEXT_PEN_H
#define QUOIN_SCENE_TEXT_PEN_H

#include "scene/save/emitter.h"
#include "scene/text/draft.h"

typedef struct qn_pen {
    qn_draft_file *file;
    const qn_source *source;
    qn_emitter emitter;     // holds the text
    const char *line_break; // the source's first
    long step;              // by which it indents
    char blank;             // with which it does: a space, or in JSON perhaps a tab
    bool tight;             // it has no space after a colon or a comma
} qn_pen;

void qn_pen_begin(qn_pen *pen, qn_draft_file *file);

void qn_pen_put(qn_pen *pen, const char *text);
void qn_pen_new_line(qn_pen *pen, long indent);

// Copies a stretch of the source, with its respellings. Each line that begins in it and is not
// empty moves to the right by `shift`.
void qn_pen_copy(qn_pen *pen, size_t from, size_t to, long shift);

// Writes a text in the quotes that `old`, which may be null, has, where those can hold it.
void qn_pen_put_text(qn_pen *pen, const char *text, const qn_layout_node *old);

// Writes a scalar of the source, without its anchor, on one line and so that it suits any place.
void qn_pen_put_scalar(qn_pen *pen, const qn_layout_node *scalar);

#endif

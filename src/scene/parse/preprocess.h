// The text that libfyaml is given in place of a scene's own. Values are read from the source, so no
// change can reach one.
//
// Version 1 of the scene format allows these, which libfyaml refuses or reads otherwise:
//
//     a tab on a line that is blank or all comment, which YAML allows too
//     a tab that indents a further line of a text in quotes
//     a lone dash between brackets, as in [+, -]
//     a comment with no space between it and a bracket, a comma, a quote, | or >
//     a | or > on a line of its own, even one that is indented no further than its key or dash
//     from YAML 1.1, `*alias: 1`, `&anchor: 1`, `{?key: 1}` and the breaks of
//     qn_unicode_break_length
//
// And libfyaml is spared three things that it does badly:
//
//     after an empty block of text, 0.7.12 takes the next entries for its text
//     a bracket may begin a key, so it holds back the rest of the line, at 400 bytes a value
//     it is slow, so it is not given the same pattern again and again; see patterns.h
#ifndef QUOIN_SCENE_PARSE_PREPROCESS_H
#define QUOIN_SCENE_PARSE_PREPROCESS_H

#include "scene/parse/patterns.h"

typedef struct qn_inserted_byte {
    uint32_t offset; // in the finished text
    char byte;
} qn_inserted_byte;

typedef struct qn_preprocessed {
    char *text; // ends in a line break and a zero byte
    size_t length;
    QN_VECTOR(qn_inserted_byte) insertions; // the bytes that the source lacks, in order
    size_t passed;        // how many of them stand before the offset that was last asked for
    qn_patterns patterns; // where the text has blanks for the source's tokens
} qn_preprocessed;

// Takes a source that holds no zero byte. Free the text even if that fails.
bool qn_preprocess(qn_load *load, const qn_source *source, qn_preprocessed *made);
void qn_preprocessed_free(const qn_world *world, qn_preprocessed *text);

// Where an offset lies in the source, or past its end. It is quick near the last one asked for.
size_t qn_preprocessed_origin(qn_preprocessed *text, size_t offset);

#endif

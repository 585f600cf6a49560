// What version 1 of the scene format allows, and libfyaml refuses:
//
//     a tab on a line that is blank or all comment, which YAML allows too
//     a tab that indents a further line of a text in quotes
//     a lone dash between brackets, as in [+, -]
//     an alias as a key, with no space before its colon
//     a comment with no space between it and a bracket, a comma, a quote, | or >
//     a | or > that is indented no further than its key or dash, which scanner.c mends
//
// These calls change libfyaml's copy of the text, which ends in a line break and a zero byte. Every
// byte keeps its offset, and values are read from the source, so no change can reach one.
#ifndef QUOIN_SCENE_LENIENCE_H
#define QUOIN_SCENE_LENIENCE_H

#include <stdbool.h>

// Makes the changes that are harmless wherever they fall, in quotes or in a comment too.
void qn_lenience_prepare(char *text);

// Makes a change that is right only where libfyaml has stopped. False if the error stands.
bool qn_lenience_excuse(char *at, const char *message);

#endif

// Waiting for keys on behalf of the line editor, and the signals that come meanwhile.
//
// libedit can handle those itself, but it passes each on to the whole process group, and so would
// end or stop the program that started the shell.
#ifndef QUOIN_CLI_SHELL_KEYBOARD_H
#define QUOIN_CLI_SHELL_KEYBOARD_H

#include <histedit.h>

#include <stdbool.h>

// From now on Ctrl-C is only noted. A second one before the next line ends the process.
void keyboard_attach(EditLine *editor);

// As el_gets. A signal that ends or stops the process first puts the terminal back as it was.
const char *keyboard_read_line(EditLine *editor);

// Whether Ctrl-C was pressed since the last line was asked for.
bool keyboard_interrupted(void);

#endif

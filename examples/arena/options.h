// The command line of the three programs.
#ifndef ARENA_OPTIONS_H
#define ARENA_OPTIONS_H

#include "server.h"

typedef struct options {
    server_desc server;
    const char *listen;
    const char *join;
    bool insecure;
    const char *key_file;   // of a server
    const char *token_file; // of a player
    int bots;
    int steps; // zero: no end
    qn_lossy_desc link;
    qn_inspector_desc inspector;
} options;

// Reads the options whose letters are in `accepted` over the defaults in `o`. It ends the program
// after --help, and after a mistake.
void options_read(options *o, int argc, char **argv, const char *accepted);

#endif

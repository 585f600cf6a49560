#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    char letter;
    const char *name;
    const char *argument;
    const char *help;
} known[] = {
    {'j', "join", "ADDRESS", "play on the server at HOST:PORT, or at PORT on this machine"},
    {'l', "listen", "ADDRESS", "where to wait for players"},
    {'k', "key", "FILE", "admit only those who have a token of this key"},
    {'o', "token", "FILE", "for joining a server that has a key"},
    {'u', "insecure", "", "listen beyond this machine without a key, and admit anyone"},
    {'i', "inspect", "PORT", "show the server's world in a browser; 0 takes any port"},
    {'b', "bots", "COUNT", "players that play by themselves"},
    {'w', "wave", "NUMBER", "the first wave"},
    {'e', "enemies", "COUNT", "the most at once"},
    {'t', "threads", "COUNT", "for the server's systems"},
    {'d', "data", "FOLDER", "the level, the prefabs and the rules"},
    {'f', "save", "FILE", "the saved game"},
    {'x', "loss", "PERCENT", "of the datagrams that this program sends are dropped"},
    {'y', "delay", "MS", "is added to each of them"},
    {'r', "rate", "KB", "a second is all that can be sent"},
    {'s', "steps", "COUNT", "stop after so many, at 30 a second"},
    {'h', "help", "", "print this"},
};
enum {
    KNOWN = sizeof known / sizeof *known,
};

static int number(const char *name, int least, int most) {
    char *end = NULL;
    const long value = strtol(optarg, &end, 10);
    if (end == optarg || *end != '\0' || value < least || value > most) {
        (void)fprintf(stderr, "arena: --%s takes a whole number from %d to %d, not '%s'\n", name,
                      least, most, optarg);
        exit(2);
    }
    return (int)value;
}

_Noreturn static void usage(const char *program, const char *accepted, int status) {
    FILE *out = status == 0 ? stdout : stderr;
    (void)fprintf(out, "usage: %s [OPTION...]\n", program);
    for (size_t i = 0; i < KNOWN; i++) {
        if (strchr(accepted, known[i].letter) != NULL) {
            (void)fprintf(out, "  --%-8s %-8s %s\n", known[i].name, known[i].argument,
                          known[i].help);
        }
    }
    exit(status);
}

void options_read(options *o, int argc, char **argv, const char *accepted) {
    struct option list[KNOWN + 1] = {0};
    for (size_t i = 0, count = 0; i < KNOWN; i++) {
        if (strchr(accepted, known[i].letter) != NULL) {
            list[count++] =
                (struct option){known[i].name, known[i].argument[0] != '\0', NULL, known[i].letter};
        }
    }
    o->server.folder = ARENA_DATA;
    o->server.save_path = "arena.qns";
    o->server.threads = 2;
    o->inspector.title = "Arena";
    for (int letter; (letter = getopt_long(argc, argv, "", list, NULL)) != -1;) {
        switch (letter) {
        // clang-format off
        case 'j': o->join = optarg; break;
        case 'l': o->listen = optarg; break;
        case 'k': o->key_file = optarg; break;
        case 'o': o->token_file = optarg; break;
        case 'u': o->insecure = true; break;
        case 'i': o->inspector.port = (uint16_t)number("inspect", 0, UINT16_MAX);
                  o->server.inspect = &o->inspector; break;
        case 'b': o->bots = number("bots", 0, SEATS - 1); break;
        case 'w': o->server.wave = number("wave", 1, 1000); break;
        case 'e': o->server.enemies = number("enemies", 1, 100000); break;
        case 't': o->server.threads = (uint32_t)number("threads", 1, QN_MAX_THREADS); break;
        case 'd': o->server.folder = optarg; break;
        case 'f': o->server.save_path = optarg; break;
        case 'x': o->link.loss = number("loss", 0, 100) / 100.0; break;
        case 'y': o->link.delay = number("delay", 0, 400) / 1000.0; break;
        case 'r': o->link.bytes_per_second = number("rate", 10, 1000000) * 1000.0; break;
        case 's': o->steps = number("steps", 1, 1000000000); break;
        default: usage(argv[0], accepted, letter == 'h' ? 0 : 2);
            // clang-format on
        }
    }
    if (o->join != NULL && o->server.inspect != NULL) {
        (void)fputs("arena: --inspect is for the program that runs the server\n", stderr);
        exit(2);
    }
    if (o->token_file != NULL && (o->join == NULL || o->bots > 0)) {
        (void)fputs("arena: --token goes with --join, and admits one player and no bots\n", stderr);
        exit(2);
    }
    if (optind < argc) {
        usage(argv[0], accepted, 2);
    }
}

// The command line of quoin-bench.
#include "process.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: quoin-bench [OPTION...] [PREFIX...]\n"
    "Measures the workloads whose names start with a PREFIX, or all of them.\n"
    "\n"
    "  --json         print one JSON object a workload instead of a table\n"
    "  --samples N    take the median of N fresh processes (default: 7)\n"
    "  --scale X      use X times as many entities, from 0.01 to 100\n"
    "  --registered N register N more components in every world\n"
    "  --verbose      print the spread of every library's every form to standard error\n"
    "  --list         list the workloads, each with the libraries and forms that do it\n"
    "  --one LIBRARY[:FORM] WORKLOAD\n"
    "                 take one sample in this process, for a profiler. Under\n"
    "                 'valgrind --tool=callgrind --collect-atstart=no' only the timed work\n"
    "                 is counted; divide by the operations that are printed. Valgrind may\n"
    "                 need a build without QUOIN_NATIVE.\n"
    "  --once         with --one: do one repeat of at most four passes\n";

typedef struct bench_options {
    bench_method method;
    bool json;
    bool list;
    bool help;
    const char *one;
    char **prefixes;
    size_t prefix_count;
} bench_options;

static double parse_number(const char *option, const char *text, double least, double most) {
    char *end = NULL;
    double number = text != NULL ? strtod(text, &end) : 0;
    if (end == text || *end != '\0' || !(number >= least && number <= most)) {
        die("%s takes a number from %g to %g", option, least, most);
    }
    return number;
}

// Gathers the prefixes at the front of `arguments`, which ends with null.
static bench_options parse_options(char **arguments) {
    bench_options options = {.method = {.samples = 7, .variation.scale = 1}, .prefixes = arguments};
    for (char **next = arguments; *next != NULL; next++) {
        const char *word = *next;
        if (strcmp(word, "--json") == 0) {
            options.json = true;
        } else if (strcmp(word, "--list") == 0) {
            options.list = true;
        } else if (strcmp(word, "--help") == 0) {
            options.help = true;
        } else if (strcmp(word, "--verbose") == 0) {
            options.method.verbose = true;
        } else if (strcmp(word, "--once") == 0) {
            options.method.variation.once = true;
        } else if (strcmp(word, "--samples") == 0) {
            options.method.samples = (size_t)parse_number(word, *++next, 1, MAX_SAMPLES);
        } else if (strcmp(word, "--scale") == 0) {
            options.method.variation.scale = parse_number(word, *++next, 0.01, 100);
        } else if (strcmp(word, "--registered") == 0) {
            options.method.variation.bystanders = (size_t)parse_number(word, *++next, 0, 10000);
        } else if (strcmp(word, "--one") == 0) {
            options.one = next[1] != NULL ? *++next : "";
        } else if (word[0] == '-') {
            die("unknown option '%s'; see --help", word);
        } else {
            options.prefixes[options.prefix_count++] = *next;
        }
    }
    return options;
}

static bool has_prefix(const bench_workload *workload, const char *prefix) {
    return strncmp(workload->name, prefix, strlen(prefix)) == 0;
}

static bool is_selected(const bench_workload *workload, const bench_options *options) {
    for (size_t i = 0; i < options->prefix_count; i++) {
        if (has_prefix(workload, options->prefixes[i])) {
            return true;
        }
    }
    return options->prefix_count == 0;
}

static void check_prefix(const char *prefix) {
    for (const bench_workload *workload = workloads; workload->name != NULL; workload++) {
        if (workload->versus != VERSUS_NOTHING && has_prefix(workload, prefix)) {
            return;
        }
    }
    die("no workload with a target starts with '%s'; see --list", prefix);
}

static void list_cases(const bench_workload *workload) {
    printf("%-21s", workload->name);
    for (bench_library library = 0; library < LIBRARY_COUNT; library++) {
        const bench_case *way;
        for (size_t form = 0; (way = find_case(library, workload->name, form)) != NULL; form++) {
            printf(" %s", label_case(library, way).text);
        }
    }
    putchar('\n');
}

static void run_selection(const bench_options *options) {
    for (size_t i = 0; i < options->prefix_count; i++) {
        check_prefix(options->prefixes[i]);
    }
    if (!options->json && !options->list) {
        print_table_heading();
    }
    for (const bench_workload *workload = workloads; workload->name != NULL; workload++) {
        if (!is_selected(workload, options)) {
            continue;
        }
        if (options->list) {
            list_cases(workload);
        } else if (workload->versus != VERSUS_NOTHING) {
            bench_result result = measure(workload, options->method);
            (options->json ? print_json_row : print_table_row)(workload, &result);
        }
    }
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    bench_options options = parse_options(argc > 0 ? argv + 1 : argv);
    if (options.help) {
        fputs(usage, stdout);
    } else if (options.one == NULL) {
        run_selection(&options);
    } else if (options.prefix_count == 1) {
        print_sample(options.one, find_workload(options.prefixes[0]), options.method.variation);
    } else {
        die("--one takes a library and one workload");
    }
    return EXIT_SUCCESS;
}

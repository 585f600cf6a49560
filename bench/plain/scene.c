// libyaml's events alone.
#include "adapter.h"

#include "../harness/scene_text.h"

#include <yaml.h>

// The whole number that starts a field's value or ends a name; zero for any other scalar.
static uint64_t number_in(const unsigned char *text) {
    uint64_t number = 0;
    for (text += *text == 'n'; *text >= '0' && *text <= '9'; text++) {
        number = number * 10 + (uint64_t)(*text - '0');
    }
    return number;
}

static uint64_t parse_events(const char *text, size_t length) {
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) {
        die("out of memory");
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    uint64_t sum = 0;
    for (bool done = false; !done;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            die("libyaml: %s", parser.problem);
        }
        if (event.type == YAML_SCALAR_EVENT) {
            sum += number_in(event.data.scalar.value);
        }
        done = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return sum;
}

static void scene_load(bench_sample *sample) {
    char *text = make_scene_yaml(sample->size.count);
    size_t length = strlen(text);
    while (sample_repeat(sample)) {
        sample_start(sample);
        sample->checksum += parse_events(text, length);
        sample_stop(sample, 1);
    }
    free(text);
}

const bench_case plain_scene_cases[] = {
    {"scene_load", scene_load, NULL},
    {0},
};

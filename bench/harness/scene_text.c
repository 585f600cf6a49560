#include "scene_text.h"

#include <stdio.h>

// What one text holds of the tree.
typedef struct tree_part {
    size_t count; // of nodes in the whole tree
    size_t top;   // the node that a nested file's entities hang on
    bool nests;   // what is below the mounts is left to other files
} tree_part;

static char *write_text(void (*write)(FILE *file, tree_part part), tree_part part) {
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    if (file == NULL) {
        die("out of memory");
    }
    write(file, part);
    if (ferror(file) || fclose(file) != 0) {
        die("out of memory");
    }
    return text;
}

static void write_yaml_node(FILE *file, size_t node, tree_part part, int indent);

static void write_yaml_children(FILE *file, size_t node, tree_part part, int indent) {
    size_t first = node * TREE_WIDTH + 1;
    for (size_t child = first; child < first + TREE_WIDTH && child < part.count; child++) {
        write_yaml_node(file, child, part, indent);
    }
}

static void write_yaml_node(FILE *file, size_t node, tree_part part, int indent) {
    Position p = position_of(node);
    Velocity v = velocity_of(node);
    fprintf(file, "%*sn%zu:\n", indent, "", node);
    fprintf(file, "%*s  Position: {x: %d.5, y: %d.5, z: %d.5}\n", indent, "", (int)p.x, (int)p.y,
            (int)p.z);
    fprintf(file, "%*s  Velocity: {x: %d.5, y: %d.5, z: %d.5}\n", indent, "", (int)v.x, (int)v.y,
            (int)v.z);

    if (part.nests && node >= FIRST_MOUNT) {
        fprintf(file, "%*s  from: n%zu.yaml\n", indent, "", node);
    } else if (node * TREE_WIDTH + 1 < part.count) {
        fprintf(file, "%*s  children:\n", indent, "");
        write_yaml_children(file, node, part, indent + 4);
    }
}

static void write_yaml(FILE *file, tree_part part) {
    fputs("entities:\n", file);
    write_yaml_node(file, 0, part, 2);
}

static void write_nested_yaml(FILE *file, tree_part part) {
    fputs("entities:\n", file);
    write_yaml_children(file, part.top, part, 2);
}

static void write_path(FILE *file, size_t node) {
    if (node > 0) {
        write_path(file, parent_of(node));
        fputc('.', file);
    }
    fprintf(file, "n%zu", node);
}

static void write_json_node(FILE *file, size_t node) {
    Position p = position_of(node);
    Velocity v = velocity_of(node);
    if (node == 0) {
        fputc('{', file);
    } else {
        fputs(",{\"parent\":\"", file);
        write_path(file, parent_of(node));
        fputs("\",", file);
    }
    fprintf(file, "\"name\":\"n%zu\",\"components\":{", node);
    fprintf(file, "\"Position\":{\"x\":%d.5,\"y\":%d.5,\"z\":%d.5},", (int)p.x, (int)p.y, (int)p.z);
    fprintf(file, "\"Velocity\":{\"x\":%d.5,\"y\":%d.5,\"z\":%d.5}}}", (int)v.x, (int)v.y,
            (int)v.z);
}

static void write_json(FILE *file, tree_part part) {
    fputs("{\"results\":[", file);
    for (size_t node = 0; node < part.count; node++) {
        write_json_node(file, node);
    }
    fputs("]}", file);
}

char *make_scene_yaml(size_t count) {
    return write_text(write_yaml, (tree_part){.count = count});
}

char *make_top_yaml(size_t count) {
    return write_text(write_yaml, (tree_part){.count = count, .nests = true});
}

char *make_nested_yaml(size_t count, size_t mount) {
    return write_text(write_nested_yaml, (tree_part){.count = count, .top = mount});
}

char *make_scene_json(size_t count) {
    return write_text(write_json, (tree_part){.count = count});
}

uint64_t scene_node_checksum(const char *name, const Position *position, const Velocity *velocity) {
    float fields = position->x + position->y + position->z;
    fields += velocity->x + velocity->y + velocity->z;
    return strtoull(name + 1, NULL, 10) + (uint64_t)(fields - 6 * 0.5F);
}

#include "net/realtime/blend.h"

#include "net/realtime/leaves.h"

#include <math.h>

#define FULL_TURN 6.283185307179586

// Finds the bytes that a path such as "pose.turn" names. Null if there is no such field.
static const qn_type *find_field(const qn_type *type, const char *path, size_t length,
                                 size_t *offset) {
    const char *end = path + length;
    *offset = 0;
    while (path < end) {
        const char *dot = memchr(path, '.', (size_t)(end - path));
        size_t part = (size_t)((dot != NULL ? dot : end) - path);
        const qn_field *field =
            type->kind == QN_KIND_STRUCT ? qn_type_field(type, path, part) : NULL;
        if (field == NULL) {
            return NULL;
        }
        *offset += field->offset;
        type = field->type;
        path += part + (dot != NULL);
    }
    return type;
}

// Gives the floats within the named fields that motion. With a null blend it only checks the names.
static bool mark_fields(const qn_world *world, const qn_type *type, const char *names,
                        net_motion motion, net_blend *blend) {
    assert(type != NULL);
    const char *name = names != NULL ? names + strspn(names, " ") : "";
    while (*name != '\0') {
        size_t length = strcspn(name, " ");
        size_t offset = 0;
        const qn_type *field = find_field(type, name, length, &offset);
        bool has_float = blend == NULL;
        for (uint32_t i = 0; field != NULL && blend != NULL && i < blend->count; i++) {
            if (blend->floats[i].offset - offset < field->size) {
                blend->floats[i].motion = motion;
                has_float = true;
            }
        }
        if (field == NULL || !has_float) {
            qn_fail(world, QN_ERROR_NOT_FOUND,
                    "cannot interpolate %s: it has no field '%.*s' with replicated floats",
                    type->name, (int)QN_MIN(length, 200), name);
            return false;
        }
        name += length + strspn(name + length, " ");
    }
    return true;
}

static bool mark_motions(const qn_world *world, const qn_type *type,
                         const qn_interpolated *declared, net_blend *blend) {
    return mark_fields(world, type, declared->angles, NET_ANGLE, blend) &&
           mark_fields(world, type, declared->rotations, NET_ROTATION, blend);
}

bool qn_net_blend_check(const qn_world *world, const qn_interpolated *declared) {
    const qn_component_info *info =
        qn_component_find(world, declared->component, strlen(declared->component));
    return info != NULL && mark_motions(world, info->type, declared, NULL);
}

static void add_float(const net_leaf *leaf, void *context) {
    net_blend *blend = context;
    if (!net_is_float(leaf->node)) {
        return;
    }
    if (blend->count < QN_MAX_INTERPOLATED_FLOATS) {
        blend->floats[blend->count] =
            (net_float){.node = *leaf->node, .offset = leaf->offset, .cell = leaf->cell};
    }
    blend->count++;
}

static bool has_whole_rotations(const net_blend *blend) {
    uint32_t run = 0;
    for (uint32_t i = 0; i < blend->count; i++) {
        if (blend->floats[i].motion == NET_ROTATION) {
            run++;
        } else if (run % 4 != 0) {
            return false;
        }
    }
    return run % 4 == 0;
}

static bool refuse(const qn_world *world, const qn_interpolated *declared, const char *why) {
    qn_fail(world, QN_ERROR_INVALID, "cannot interpolate %s: %s", declared->component, why);
    return false;
}

bool qn_net_blend_make(const qn_world *world, const net_schema *schema,
                       const qn_interpolated *declared, net_blend *blend) {
    assert(schema->revision == qn_component_revision(world));
    qn_component named = qn_component_id(declared->component, strlen(declared->component));
    uint32_t index = net_item_of(schema, named);
    if (index == NET_NO_ITEM || schema->items.items[index].kind != NET_VALUE) {
        return refuse(world, declared, "it is not a component that the server replicates");
    }
    const net_item *item = &schema->items.items[index];
    if (item->cells == NET_VARIES) {
        return refuse(world, declared, "it has a string or a list");
    }
    blend->component = item->info->component;
    blend->size = item->plan->size;
    blend->item = index;
    blend->count = 0;
    blend->teleport = declared->teleport;
    qn_net_visit_leaves(item->plan, add_float, blend);
    if (blend->count == 0 || blend->count > QN_MAX_INTERPOLATED_FLOATS) {
        return refuse(world, declared, "it must have from 1 to 16 replicated floats");
    }
    if (!mark_motions(world, item->info->type, declared, blend)) {
        return false;
    }
    return has_whole_rotations(blend) ||
           refuse(world, declared, "a rotation must be four floats in a row");
}

bool qn_net_pose_in(const net_blend *blend, const net_version *version, net_pose *pose) {
    const uint64_t *cells = net_find_section(version, blend->item).cells;
    if (cells == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < blend->count; i++) {
        pose->at[i] = qn_net_float_in(&blend->floats[i].node, cells + blend->floats[i].cell);
    }
    return true;
}

bool qn_net_pose_of(const qn_world *world, const net_blend *blend, qn_entity entity,
                    net_pose *pose) {
    const char *value =
        qn_alive(world, entity) ? qn_get_id(world, entity, blend->component, blend->size) : NULL;
    if (value == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < blend->count; i++) {
        const net_float *field = &blend->floats[i];
        if (field->node.kind == QN_KIND_F32) {
            float single;
            memcpy(&single, value + field->offset, sizeof single);
            pose->at[i] = single;
        } else {
            memcpy(&pose->at[i], value + field->offset, sizeof(double));
        }
    }
    return true;
}

bool qn_net_pose_write(qn_world *world, const net_blend *blend, qn_entity entity, net_pose *pose) {
    for (uint32_t i = 0; i < blend->count; i++) {
        if (blend->floats[i].node.kind == QN_KIND_F32) {
            pose->at[i] = (float)pose->at[i];
        }
    }
    net_pose present;
    if (!qn_net_pose_of(world, blend, entity, &present) ||
        qn_net_same_pose(blend, &present, pose)) {
        return true;
    }
    char *value = qn_get_mut_once_(world, entity, blend->component, blend->size);
    if (value == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < blend->count; i++) {
        const net_float *field = &blend->floats[i];
        if (field->node.kind == QN_KIND_F32) {
            float single = (float)pose->at[i];
            memcpy(value + field->offset, &single, sizeof single);
        } else {
            memcpy(value + field->offset, &pose->at[i], sizeof(double));
        }
    }
    return true;
}

bool qn_net_same_float(double a, double b) {
    uint64_t bits[2];
    memcpy(&bits[0], &a, sizeof a);
    memcpy(&bits[1], &b, sizeof b);
    return bits[0] == bits[1];
}

bool qn_net_same_pose(const net_blend *blend, const net_pose *a, const net_pose *b) {
    for (uint32_t i = 0; i < blend->count; i++) {
        if (!qn_net_same_float(a->at[i], b->at[i])) {
            return false;
        }
    }
    return true;
}

bool qn_net_is_teleport(const net_blend *blend, const net_pose *from, const net_pose *to,
                        double ticks) {
    double squares = 0;
    for (uint32_t i = 0; i < blend->count; i++) {
        double way = to->at[i] - from->at[i];
        // A float that stays infinite, or NaN, has not moved.
        if (qn_net_same_float(from->at[i], to->at[i])) {
            continue;
        }
        if (!isfinite(way)) {
            return true;
        }
        if (blend->floats[i].motion == NET_STRAIGHT) {
            squares += way * way;
        }
    }
    double reach = blend->teleport * QN_MAX(ticks, 1);
    return reach > 0 && squares > reach * reach;
}

double qn_net_short_turn(double from, double to) {
    return remainder(to - from, FULL_TURN);
}

static double dot_at(const net_pose *a, const net_pose *b, uint32_t first) {
    double sum = 0;
    for (uint32_t i = first; i < first + 4; i++) {
        sum += a->at[i] * b->at[i];
    }
    return sum;
}

double qn_net_nearer_sign(const net_pose *a, const net_pose *b, uint32_t first) {
    return dot_at(a, b, first) < 0 ? -1 : 1;
}

static void normalise_at(net_pose *pose, uint32_t first) {
    double length = sqrt(dot_at(pose, pose, first));
    for (uint32_t i = first; length > 0 && i < first + 4; i++) {
        pose->at[i] /= length;
    }
}

void qn_net_pose_normalise(const net_blend *blend, net_pose *pose) {
    for (uint32_t i = 0; i < blend->count; i++) {
        if (blend->floats[i].motion == NET_ROTATION) {
            normalise_at(pose, i);
            i += 3;
        }
    }
}

// Spherical interpolation, which turns at an even rate.
static void turn_between(const net_pose *from, const net_pose *to, uint32_t first, double fraction,
                         net_pose *pose) {
    double sign = qn_net_nearer_sign(from, to, first);
    double cosine = sign * dot_at(from, to, first);
    double of_from = 1 - fraction;
    double of_to = fraction;
    // So near each other, the sines would only add rounding.
    if (cosine < 0.999999) {
        double angle = acos(cosine);
        of_from = sin(of_from * angle);
        of_to = sin(of_to * angle);
    }
    for (uint32_t i = first; i < first + 4; i++) {
        pose->at[i] = of_from * from->at[i] + of_to * sign * to->at[i];
    }
    normalise_at(pose, first);
}

net_pose qn_net_pose_between(const net_blend *blend, const net_pose *from, const net_pose *to,
                             double fraction, double ticks) {
    if (fraction >= 1) {
        return *to;
    }
    net_pose pose = *from;
    if (fraction <= 0 || qn_net_same_pose(blend, from, to) ||
        qn_net_is_teleport(blend, from, to, ticks)) {
        return pose;
    }
    for (uint32_t i = 0; i < blend->count; i++) {
        net_motion motion = blend->floats[i].motion;
        if (motion == NET_ROTATION) {
            turn_between(from, to, i, fraction, &pose);
            i += 3;
        } else if (qn_net_same_float(from->at[i], to->at[i])) {
            continue;
        } else if (motion == NET_ANGLE) {
            pose.at[i] += qn_net_short_turn(from->at[i], to->at[i]) * fraction;
        } else {
            pose.at[i] += (to->at[i] - from->at[i]) * fraction;
        }
    }
    return pose;
}

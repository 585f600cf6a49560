#include "stage_history.h"

#include <stdio.h>
#include <string.h>

const char *const component_names[COMPONENT_KINDS] = {
    "Marker",  "Point",   "Story", "Pointer",  "Tracked",    "Engine",
    "Vehicle", "Scratch", "Name",  "Disabled", "IsResource",
};
const char *const relation_names[RELATION_KINDS] = {
    "ChildOf", "Follows", "Likes", "Needs", "HeldBy", "SharedBy", "Allied", "Married", "BoundTo",
};
const char *const entity_names[NAME_CHOICES] = {"", "a", "ab", "c/d", "e\\f"};

static qn_component_desc describe(stage *on, component_kind component) {
    static const qn_type *const types[NAME] = {
        QN_TYPE(Marker),  QN_TYPE(Point),  QN_TYPE(Story),   QN_TYPE(Pointer),
        QN_TYPE(Tracked), QN_TYPE(Engine), QN_TYPE(Vehicle), QN_TYPE(Scratch),
    };
    static const float default_y = 1;
    qn_component_desc desc = {.type = types[component], .is.transient = component == SCRATCH};
    if (component == POINT) {
        desc.fields[0] = (qn_field){.name = "y", .default_value = &default_y};
    } else if (component == TRACKED) {
        desc.hooks = tracker_hooks(&on->lives);
    } else if (component == ENGINE) {
        desc.required[0] = QN_ID(Story);
    } else if (component == VEHICLE) {
        desc.required[0] = QN_ID(Engine);
        desc.required[1] = QN_ID(Point);
    }
    return desc;
}

// A null `desc` stands for a built-in component.
static qn_status enrol(stage *on, const qn_component_desc *desc, const char *name,
                       const qn_component_info **info) {
    qn_world *world = on->test.world;
    if (desc != NULL && qn_component_register(world, desc).id == 0) {
        return qn_last_error(world)->status;
    }
    *info = qn_component_find(world, name, strlen(name));
    assert_non_null(*info);
    return QN_OK;
}

qn_status stage_register_component(stage *on, component_kind component, unsigned sparse) {
    if (component >= NAME) {
        return enrol(on, NULL, component_names[component], &on->components[component]);
    }
    qn_component_desc desc = describe(on, component);
    desc.is.sparse = (sparse >> component & 1U) != 0;
    return enrol(on, &desc, component_names[component], &on->components[component]);
}

qn_status stage_register_relation(stage *on, relation_kind relation) {
    const relation_rules *rules = &rules_of[relation];
    qn_component_desc desc = describe(on, rules->data);
    qn_type type = *desc.type;
    type.name = relation_names[relation];
    desc.type = &type;
    desc.is = (qn_component_options){.relation = true,
                                     .many = rules->many,
                                     .owned = rules->owned,
                                     .acyclic = rules->acyclic,
                                     .symmetric = rules->symmetric};
    return enrol(on, relation == CHILD_OF ? NULL : &desc, type.name, &on->relations[relation]);
}

void stage_open(stage *on, unsigned sparse) {
    memset(on, 0, sizeof *on);
    fixture_open(&on->test, NULL);
    for (component_kind component = 0; component < COMPONENT_KINDS; component++) {
        assert_ok(stage_register_component(on, component, sparse));
    }
    for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
        assert_ok(stage_register_relation(on, relation));
    }
}

void stage_close(stage *on) {
    fixture_close(&on->test);
    history_close(on);
    assert_int_equal(on->lives.living, 0);
    assert_int_equal(on->lives.faults, 0);
}

static void count_event(const qn_event *event, void *context) {
    stage *on = context;
    assert_true(qn_alive(event->world, event->entity));
    on->events++;
}

static void watch(stage *on, const qn_component_info *info, qn_event_kind first,
                  qn_event_kind second) {
    qn_world *world = on->test.world;
    const qn_event_kind kinds[] = {first, second, QN_ON_SET};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        qn_observer_desc observer = {
            .on = kinds[i], .component = info->component, .callback = count_event, .context = on};
        assert_ok(qn_observer_add(world, &observer));
    }
    qn_log_desc log = {
        .components = &info->component, .count = 1, .spawns = true, .despawns = true};
    assert_non_null(qn_log_create(world, &log));
    char text[QN_MAX_NAME + 2];
    (void)snprintf(text, sizeof text, ">%s", info->name);
    fixture_query(&on->test, text);
}

void stage_watch(stage *on) {
    for (component_kind component = 0; component < COMPONENT_KINDS; component++) {
        watch(on, on->components[component], QN_ON_ADD, QN_ON_REMOVE);
    }
    for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
        watch(on, on->relations[relation], QN_ON_LINK, QN_ON_UNLINK);
    }
    history_open(on);
}

static void make_story(int number, stage_value *value) {
    if (number != 0) {
        (void)snprintf(value->title, sizeof value->title, "story %d", number);
    }
    value->lines[0] = value->title;
    value->lines[1] = "";
    value->lines[2] = "the end";
    value->as.story = (Story){value->title, {value->lines, (uint32_t)number % 4, 0}};
}

const void *stage_make_value(const stage *on, component_kind component, sample from,
                             stage_value *value) {
    const int number = from.number;
    memset(value, 0, sizeof *value);
    switch (component) {
    case POINT:
        value->as.point = (Point){number, 1 + (float)number / 2};
        break;
    case STORY:
        make_story(number, value);
        break;
    case POINTER:
        value->others[0] = on->handles[from.reference];
        value->others[2] = on->handles[from.reference];
        value->as.pointer = (Pointer){value->others[0], {value->others, (uint32_t)number % 4, 0}};
        break;
    case TRACKED:
        value->as.tracked.number = number;
        break;
    case ENGINE:
        value->as.engine.power = (uint8_t)number;
        break;
    case VEHICLE:
        value->as.vehicle = (Vehicle){{number, 0, 0, 0, 2.0 * number}};
        break;
    case SCRATCH:
        value->as.scratch.number = (int16_t)number;
        break;
    case NAME:
        value->as.name.value = entity_names[number % NAME_CHOICES];
        break;
    default:
        break;
    }
    return &value->as;
}

// A copy's lists hold copies alone, in the order of the originals, so this is model_owned's order.
static void settle_clone(stage *on, const actor_list *copies) {
    int found = 1;
    for (int i = 0; i < found; i++) {
        for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
            qn_walk source = qn_sources_id(on->test.world, on->handles[copies->items[i]],
                                           on->relations[relation]->component);
            while (rules_of[relation].owned && qn_walk_next(&source)) {
                int known = 0;
                while (known < found && on->handles[copies->items[known]] != source.entity) {
                    known++;
                }
                if (known == found && found < copies->count) {
                    on->handles[copies->items[found++]] = source.entity;
                }
            }
        }
    }
}

void stage_settle(stage *on, const operation *op) {
    if (op->kind == OP_CLONE) {
        settle_clone(on, &op->actors);
    } else if (op->kind == OP_SET_RESOURCE && op->actors.count == 1) {
        on->handles[op->actor] =
            qn_resource_entity_id(on->test.world, on->components[op->component]->component);
    }
}

bool stage_play(stage *on, model *expected, stage_driver *drive, bool queues, const operation *op) {
    size_t used = strcspn(on->where, "\n");
    on->where[used++] = '\n';
    operation_describe(op, on->where + used, sizeof on->where - used);

    history_begin(on, expected, op);
    const status_set outcomes = model_apply(expected, op);
    const qn_status status = drive(on, op);
    const bool dropped = queues && status == QN_OK && (outcomes & STATUS_BIT(QN_ERROR_DEAD)) != 0;
    if ((outcomes & STATUS_BIT(status)) == 0 && !dropped) {
        fail_test("%s\nthe status is %s, not one of %#x; the last error: %s", on->where,
                  status_name(status), outcomes, on->test.error.message);
    }
    if (status != QN_OK) {
        assert_reported(&on->test, status, "");
    }
    const bool changed = outcomes == STATUS_BIT(QN_OK);
    if (changed) {
        stage_settle(on, op);
    }
    history_check(on, expected);
    return changed;
}

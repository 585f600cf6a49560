// Registering a C++ type as a component, and keeping other types of its name away from it.
#include "native/state.h"
#include "type/shape.h"
#include "world/component/component.h"

static qn_info *info_of_native(const qn_world *world, const qn_native_type_ *type) {
    return qn_store_info(qn_store_of(world), (qn_component){type->id, NULL});
}

static bool is_plain_native(const qn_native_type_ *type) {
    return type->hooks.move == NULL;
}

static qn_status check_identity(const qn_world *world, const qn_info *info,
                                const qn_native_type_ *type) {
    if (info == NULL || info->claim.identity == 0 || info->claim.identity == type->identity) {
        return QN_OK;
    }
    return qn_fail(world, QN_ERROR_CONFLICT,
                   "two types are both named %s: %s and %.*s. Give one another name by writing "
                   "QN_NAME(%s, \"Other%s\"); after its definition",
                   info->name, info->claim.spelling, (int)type->spelling.length,
                   type->spelling.text, info->name, info->name);
}

static qn_status check_claim(const qn_world *world, const qn_info *info,
                             const qn_native_type_ *type) {
    if (check_identity(world, info, type) != QN_OK) {
        return QN_ERROR_CONFLICT;
    }
    if (info != NULL && info->claim.signature != 0 && info->claim.signature != type->signature) {
        return qn_fail(world, QN_ERROR_CONFLICT,
                       "%s has another layout than when it was registered; convert its values "
                       "with world.migrate<%s>()",
                       info->name, info->name);
    }
    return QN_OK;
}

// Whether a type whose fields are unknown can stand for the values as they are.
static qn_status check_room(const qn_world *world, const qn_info *info,
                            const qn_native_type_ *type) {
    const qn_type *had = info->about.type;
    if (had->size != type->size || (type->size > 0 && had->align < type->align)) {
        return qn_fail(world, QN_ERROR_CONFLICT,
                       "%s is already registered with %zu bytes aligned to %zu, but %.*s has %zu "
                       "aligned to %zu",
                       info->name, had->size, had->align, (int)type->spelling.length,
                       type->spelling.text, type->size, type->align);
    }
    return QN_OK;
}

static void mark_claimed(qn_world *world, const qn_native_type_ *type) {
    qn_info *info = info_of_native(world, type);
    info->claim.identity = type->identity;
    info->claim.signature = type->signature;
    info->claim.provider = is_plain_native(type) ? NULL : type->library;
    qn_writer writer = qn_writer_make(info->claim.spelling, sizeof info->claim.spelling);
    qn_write_bytes(&writer, type->spelling.text, type->spelling.length);
    info->provisional = false;
    info->about.compiled = true;
    qn_places_update(qn_store_of(world), info);
}

static qn_component_options options_from_bits(unsigned bits) {
    return (qn_component_options){.sparse = (bits & QN_IS_SPARSE_) != 0,
                                  .transient = (bits & QN_IS_TRANSIENT_) != 0,
                                  .hides = (bits & QN_IS_HIDING_) != 0,
                                  .relation = (bits & QN_IS_RELATION_) != 0,
                                  .many = (bits & QN_IS_MANY_) != 0,
                                  .owned = (bits & QN_IS_OWNED_) != 0,
                                  .acyclic = (bits & QN_IS_ACYCLIC_) != 0,
                                  .symmetric = (bits & QN_IS_SYMMETRIC_) != 0};
}

typedef struct native_description {
    char name[QN_MAX_NAME + 1];
    qn_type type;
    void *defaults; // the block that holds them
} native_description;

static bool describe_native(const qn_world *world, const qn_native_type_ *type,
                            native_description *made) {
    assert(type->name.length <= QN_MAX_NAME);
    *made = (native_description){0};
    memcpy(made->name, type->name.text, type->name.length);
    if (type->declared != NULL) {
        made->type = *type->declared;
    } else {
        made->type = (qn_type){.name = made->name, .size = type->size, .align = type->align};
    }
    made->type.hooks = type->hooks;
    if (!is_plain_native(type) && type->hooks.init == NULL) {
        made->type.needed_hooks = QN_NEEDS_VALUE;
    }
    if (type->construct != NULL) {
        made->defaults = qn_heap_zeroed(qn_heap_of(world), 1, type->size + type->align);
        if (made->defaults == NULL) {
            return false;
        }
        char *value = made->defaults;
        value += (0 - (uintptr_t)value) & (type->align - 1);
        type->construct(value, NULL);
        made->type.defaults = value;
    }
    if (type->describe != NULL && !type->describe(&made->type)) {
        qn_heap_free(qn_heap_of(world), made->defaults);
        return false;
    }
    return true;
}

// A file or a server describes a type as C would lay it out. With the same fields, nothing is lost
// by converting its values.
static bool takes_place_of(const qn_info *info, const qn_type *description) {
    return info != NULL && !info->about.compiled &&
           !qn_type_same_layout(info->about.type, description) &&
           qn_type_same_shape(info->about.type, description);
}

// The program that made the world outlasts every library, so its hooks are the ones to keep.
static const qn_native_type_ *prefer_home(const qn_world *world, const qn_native_type_ *type) {
    const qn_native_state *state = world->core_->native;
    if (state == NULL || is_plain_native(type)) {
        return type;
    }
    const qn_native_type_ *own = qn_native_library_type(state->home, type->signature);
    return own != NULL ? own : type;
}

qn_status qn_native_register_(qn_world *world, const qn_native_type_ *type, unsigned options,
                              const qn_component_desc *more) {
    if (qn_native_is_locked_(world)) {
        return qn_fail(world, QN_ERROR_STATE,
                       "cannot register %.*s in a system that is not exclusive; call "
                       "world.component<%.*s>() before the step",
                       (int)type->name.length, type->name.text, (int)type->spelling.length,
                       type->spelling.text);
    }
    const qn_info *info = info_of_native(world, type);
    if (check_claim(world, info, type) != QN_OK) {
        return QN_ERROR_CONFLICT;
    }
    type = prefer_home(world, type);
    native_description made;
    if (!describe_native(world, type, &made)) {
        return qn_fail_memory(world);
    }
    qn_component_desc desc = more != NULL ? *more : (qn_component_desc){0};
    desc.type = &made.type;
    desc.is = options_from_bits(options | type->options);
    qn_status status = QN_OK;
    if (info != NULL && type->declared == NULL && type->describe == NULL) {
        status = check_room(world, info, type);
        // C or a scene knows the fields of a struct that C++ sees only as bytes.
        if (is_plain_native(type) && info->about.type->count > 0) {
            desc.type = info->about.type;
        }
    } else if (type->describe != NULL && takes_place_of(info, &made.type)) {
        status = qn_component_migrate(world, &desc);
    }
    if (status == QN_OK && qn_component_register(world, &desc).id == 0) {
        status = qn_failure(world);
    }
    qn_heap_free(qn_heap_of(world), made.defaults);
    if (status == QN_OK) {
        mark_claimed(world, type);
    }
    return status;
}

qn_status qn_native_claim_(qn_world *world, const qn_native_type_ *type, unsigned options) {
    const qn_info *info = info_of_native(world, type);
    if (info != NULL && info->claim.signature == type->signature) {
        return QN_OK;
    }
    // Registering again might end the loops that are running, and is not needed for plain values.
    if (info != NULL && is_plain_native(type) && !qn_is_at_rest(world)) {
        bool found;
        return qn_native_find_(world, type, &found);
    }
    // A relation's calls tell the user better than a second registration would that it is none.
    return qn_native_register_(world, type, info == NULL ? options : 0, NULL);
}

qn_status qn_native_migrate_(qn_world *world, const qn_native_type_ *type) {
    const qn_info *info = info_of_native(world, type);
    if (type->describe == NULL && type->declared == NULL) {
        if (info == NULL || info->claim.signature == type->signature) {
            return qn_native_register_(world, type, 0, NULL);
        }
        return qn_fail(world, QN_ERROR_INVALID,
                       "cannot migrate %s, as its fields are unknown; list them with QN_FIELDS",
                       info->name);
    }
    type = prefer_home(world, type);
    native_description made;
    if (!describe_native(world, type, &made)) {
        return qn_fail_memory(world);
    }
    qn_component_desc desc = {.type = &made.type, .is = options_from_bits(type->options)};
    qn_status status = qn_component_migrate(world, &desc);
    qn_heap_free(qn_heap_of(world), made.defaults);
    if (status == QN_OK) {
        mark_claimed(world, type);
    }
    return status;
}

qn_status qn_native_find_(const qn_world *world, const qn_native_type_ *type, bool *found) {
    const qn_info *info = info_of_native(world, type);
    *found = info != NULL;
    if (info == NULL || info->claim.signature == type->signature) {
        return QN_OK;
    }
    if (qn_is_at_rest(world)) {
        return qn_native_register_(&world->core_->root, type, 0, NULL);
    }
    if (check_claim(world, info, type) != QN_OK || check_room(world, info, type) != QN_OK) {
        return QN_ERROR_CONFLICT;
    }
    if (!is_plain_native(type) && (info->about.type->traits & QN_TRAIT_HOOKS) == 0) {
        return qn_fail(world, QN_ERROR_CONFLICT,
                       "%s was not registered from C++; call world.component<%s>() first",
                       info->name, info->name);
    }
    return QN_OK;
}

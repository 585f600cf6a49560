#include "world/component/component.h"

#include "base/text.h"
#include "storage/off_tag.h"
#include "type/build.h"
#include "type/shape.h"
#include "world/core/checkpoint_hooks.h"
#include "world/core/history_hooks.h"

qn_component qn_component_id(const char *name, size_t length) {
    return (qn_component){qn_hash_text(name, length), NULL};
}

const qn_component_info *qn_component_get_info(const qn_world *world, qn_component component) {
    const qn_info *info = qn_store_info(qn_store_of(world), component);
    return info == NULL ? NULL : &info->about;
}

void qn_error_unknown_component(const qn_store *store, qn_error *error, const char *name,
                                size_t length) {
    qn_suggestion suggestion = {.wanted = name, .length = length};
    for (uint32_t i = 0; i < store->infos.count; i++) {
        qn_suggestion_offer(&suggestion, store->infos.items[i]->name);
    }
    qn_error_unknown(error, "component", &suggestion);
}

const qn_component_info *qn_component_find(const qn_world *world, const char *name, size_t length) {
    const qn_component_info *about = qn_component_get_info(world, qn_component_id(name, length));
    if (about != NULL && qn_text_is(name, length, about->name)) {
        return about;
    }
    qn_error_unknown_component(qn_store_of(world), qn_error_of(world), name, length);
    qn_report(world);
    return NULL;
}

const qn_component_info *qn_component_at(const qn_world *world, size_t index) {
    const qn_store *store = qn_store_of(world);
    return index < store->infos.count ? &store->infos.items[index]->about : NULL;
}

uint64_t qn_component_revision(const qn_world *world) {
    return qn_store_of(world)->infos.revision;
}

static const qn_type *known_type(const char *name, const void *world) {
    const qn_component_info *about =
        qn_component_get_info(world, qn_component_id(name, strlen(name)));
    return about == NULL ? NULL : about->type;
}

const qn_type *qn_world_build_type(const qn_world *world, const qn_type *description,
                                   const qn_component_desc *options) {
    qn_type_source source = {.description = description, .known = known_type, .context = world};
    if (options != NULL) {
        source.hooks = qn_hooks_any(&options->hooks) ? &options->hooks : NULL;
        source.options = options->fields;
        source.option_count = QN_MAX_FIELD_OPTIONS;
    }
    qn_error *error = qn_error_of(world);
    const qn_type *type = qn_type_build(qn_heap_of(world), &source, error);
    if (type == NULL && description != NULL && description->name != NULL) {
        qn_fail(world, error->status, "in the type %.*s: %s",
                qn_quoted_length(description->name, strlen(description->name)), description->name,
                error->message);
    } else if (type == NULL) {
        qn_report(world);
    }
    return type;
}

static qn_status check_name(const qn_world *world, const char *name) {
    size_t length = strlen(name);
    if (!qn_text_is_identifier(name, length)) {
        return qn_fail(
            world, QN_ERROR_INVALID,
            "'%.*s' cannot name a component: it is not an identifier of at most %d bytes",
            qn_quoted_length(name, length), name, QN_MAX_NAME);
    }
    if (qn_is_reserved_word(name)) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "'%s' cannot name a component: it is a reserved word", name);
    }
    return QN_OK;
}

// The name of the first option that `is` has and `had` lacks, or null.
static const char *first_new_option(qn_component_options is, qn_component_options had) {
    const struct {
        const char *name;
        bool is_new;
    } options[] = {
        {"relation", is.relation && !had.relation},
        {"transient", is.transient && !had.transient},
        {"sparse", is.sparse && !had.sparse},
        {"hides", is.hides && !had.hides},
        {"many", is.many && !had.many},
        {"owned", is.owned && !had.owned},
        {"acyclic", is.acyclic && !had.acyclic},
        {"symmetric", is.symmetric && !had.symmetric},
    };
    for (size_t i = 0; i < QN_COUNT_OF(options); i++) {
        if (options[i].is_new) {
            return options[i].name;
        }
    }
    return NULL;
}

static qn_status check_options(const qn_world *world, const char *name, qn_component_options is,
                               const qn_info *existing) {
    if (!is.relation && (is.many || is.owned || is.acyclic || is.symmetric)) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "%s: `many`, `owned`, `acyclic` and `symmetric` are only for a relation",
                       name);
    }
    if (is.symmetric && is.acyclic) {
        return qn_fail(
            world, QN_ERROR_INVALID,
            "%s cannot be both `symmetric` and `acyclic`: a link and its way back are a cycle",
            name);
    }
    if (is.relation && (is.sparse || is.hides)) {
        return qn_fail(world, QN_ERROR_INVALID, "%s: a relation cannot be `sparse` or `hides`",
                       name);
    }
    const char *lacked = existing != NULL ? first_new_option(is, existing->about.is) : NULL;
    if (lacked != NULL) {
        return qn_fail(world, QN_ERROR_CONFLICT, "%s is already registered, and without `%s`", name,
                       lacked);
    }
    return QN_OK;
}

static void add_required(qn_registration *r, qn_component component, uint64_t own_id) {
    for (size_t i = 0; i < r->required_count; i++) {
        if (r->required[i].id == component.id) {
            return;
        }
    }
    if (component.id != own_id) {
        r->required[r->required_count++] = component;
    }
}

static bool is_dependent(const qn_info *info, const qn_info *other) {
    if (other == NULL) {
        return false;
    }
    for (size_t i = 0; i < info->about.required_count; i++) {
        if (info->about.required[i].id == other->id) {
            return true;
        }
    }
    return false;
}

// Those that require a component come to require whatever it does, so their lists need space.
static bool widen_dependents(qn_store *store, const qn_info *changed) {
    if (changed == NULL) {
        return true;
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        qn_component_info *about = &store->infos.items[i]->about;
        if (is_dependent(store->infos.items[i], changed)) {
            qn_component *wider = qn_heap_resize(&store->heap, (void *)about->required,
                                                 store->infos.count, sizeof *wider);
            if (wider == NULL) {
                return false;
            }
            about->required = wider;
        }
    }
    return true;
}

// Fills `about.required`, which has the space, from the direct requirements.
static void follow_requirements(const qn_store *store, qn_info *info) {
    qn_registration list = {.required = (qn_component *)info->about.required};
    for (size_t done = 0; done <= list.required_count; done++) {
        const qn_info *from = done == 0 ? info : qn_store_info(store, list.required[done - 1]);
        for (size_t i = 0; i < QN_MAX_REQUIRED; i++) {
            if (from->direct[i].id != 0) {
                add_required(&list, from->direct[i], info->id);
            }
        }
    }
    info->about.required_count = list.required_count;
}

static void install_required(qn_store *store, qn_info *info, const qn_registration *r) {
    for (size_t i = 0; i < QN_MAX_REQUIRED; i++) {
        bool given = r->direct[i].id != 0;
        info->direct[i] =
            given ? qn_store_info(store, r->direct[i])->about.component : (qn_component){0};
    }
    info->about.required = r->required;
    follow_requirements(store, info);
    // Nothing can require a component that is new.
    if (r->existing == NULL) {
        return;
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        if (is_dependent(store->infos.items[i], info)) {
            follow_requirements(store, store->infos.items[i]);
        }
    }
}

static qn_status reserve_required(qn_world *world, const qn_component_desc *desc,
                                  qn_registration *r) {
    size_t most = 0;
    const qn_info *infos[QN_MAX_REQUIRED] = {0};
    for (size_t i = 0; i < QN_MAX_REQUIRED; i++) {
        if (desc->required[i].id != 0) {
            infos[i] = qn_need_settable(world, desc->required[i], QN_ANY_SIZE);
            if (infos[i] == NULL) {
                return qn_failure(world);
            }
            most += 1 + infos[i]->about.required_count;
        }
    }
    if (most == 0) {
        return QN_OK;
    }
    if (r->is.relation) {
        return qn_fail(world, QN_ERROR_INVALID, "%s: a relation cannot require components",
                       desc->type->name);
    }
    r->direct = desc->required;
    if (widen_dependents(qn_store_of(world), r->existing)) {
        r->required = qn_heap_zeroed(qn_heap_of(world), most, sizeof *r->required);
    }
    return r->required != NULL ? QN_OK : qn_fail_memory(world);
}

qn_status qn_check_symmetric_data(const qn_world *world, const qn_type *type) {
    if ((type->traits & QN_TRAIT_UNIQUE) == 0) {
        return QN_OK;
    }
    return qn_fail(world, QN_ERROR_INVALID,
                   "%s is symmetric, so its data needs a `copy` hook beside its `free` hook",
                   type->name);
}

qn_status qn_registration_make(qn_world *world, const qn_component_desc *desc, qn_registration *r) {
    *r = (qn_registration){0};
    if (qn_need_stepping_thread(world, "register a component") != QN_OK) {
        return QN_ERROR_STATE;
    }
    if (desc == NULL || desc->type == NULL || desc->type->kind != QN_KIND_STRUCT ||
        desc->type->name == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "a component's type must be a struct with a name");
    }
    const char *name = desc->type->name;
    qn_component component = qn_component_id(name, strlen(name));
    r->existing = qn_store_info(qn_store_of(world), component);
    if (component.id == 0 || component.id == UINT64_MAX ||
        (r->existing != NULL && strcmp(r->existing->name, name) != 0)) {
        return qn_fail(world, QN_ERROR_CONFLICT, "the name %s has the same hash as %s; rename it",
                       name, r->existing != NULL ? r->existing->name : "a reserved id");
    }
    r->is = desc->is;
    r->is.sparse |= desc->is.transient && !desc->is.relation;
    if (qn_is_off_tag_name(name)) {
        if (desc->type->count > 0 || desc->type->size > 0 || desc->is.relation || desc->is.hides) {
            return qn_fail(world, QN_ERROR_INVALID,
                           "%.*s says that a component is off, so it must be a plain tag",
                           qn_quoted_length(name, strlen(name)), name);
        }
        // A sender's schema does not say so.
        r->is.sparse = true;
    }
    r->was = desc->was;
    // A description that is made at run time leaves the layout to a world.
    r->compiled = (desc->type->size != 0 || desc->type->align != 0) &&
                  (desc->type->traits & QN_TRAIT_BUILT) == 0;
    if (check_name(world, name) != QN_OK ||
        (desc->was != NULL && check_name(world, desc->was) != QN_OK) ||
        check_options(world, name, r->is, r->existing) != QN_OK ||
        reserve_required(world, desc, r) != QN_OK) {
        return qn_failure(world);
    }
    r->type = qn_world_build_type(world, desc->type, desc);
    if (r->type == NULL) {
        qn_registration_drop(world, r);
        return qn_failure(world);
    }
    bool is_symmetric = r->is.symmetric || (r->existing != NULL && r->existing->about.is.symmetric);
    if (is_symmetric && qn_check_symmetric_data(world, r->type) != QN_OK) {
        qn_registration_drop(world, r);
        *r = (qn_registration){0};
        return qn_failure(world);
    }
    return QN_OK;
}

void qn_registration_drop(qn_world *world, qn_registration *r) {
    qn_type_free(qn_heap_of(world), r->type);
    qn_heap_free(qn_heap_of(world), r->required);
}

void qn_retype(qn_store *store, qn_info *info, const qn_type *type) {
    info->about.type = type;
    info->size = (uint32_t)type->size;
    info->revision = ++store->infos.revision;
    store->index.moves++;
    store->version++;
    qn_store_refresh_info(store, info);
}

void qn_registration_install(qn_world *world, qn_info *info, qn_registration *r) {
    qn_store *store = qn_store_of(world);
    qn_registration old = {0};
    if (r->type != info->about.type) {
        old.type = info->about.type;
        qn_retype(store, info, r->type);
        qn_checkpoints_retype(world->core_, info, old.type);
        qn_history_note_retype(world->core_, info, old.type);
    }
    info->provisional = false;
    info->about.compiled |= r->compiled;
    if (r->required != NULL) {
        old.required = (qn_component *)info->about.required;
        install_required(store, info, r);
    }
    if (r->was != NULL) {
        info->about.was = memmove(info->was, r->was, strlen(r->was) + 1);
    }
    qn_registration_drop(world, &old);
    qn_store_refresh_info(store, info);
}

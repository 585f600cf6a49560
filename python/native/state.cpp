// Whole worlds: snapshots, checkpoints, scenes and the inspector.
#include "bindings.hpp"
#include "entities.hpp"

#include <quoin/inspect.h>
#include <quoin/prefab.h>
#include <quoin/save.h>
#include <quoin/snapshot.h>
#include <quoin/state.h>

#include <cstring>

namespace {

// What the library warns of while the GIL is released.
struct Warnings {
    static void hear(const char *message, void *context) noexcept {
        try {
            static_cast<Warnings *>(context)->messages.emplace_back(message);
        } catch (const std::bad_alloc &) {
            // The call itself goes on.
        }
    }

    nb::list list() const {
        nb::list texts;
        for (const std::string &message : messages) {
            texts.append(text_of(message.c_str()));
        }
        return texts;
    }

    std::vector<std::string> messages;
};

// Memory that the library has handed over.
struct Released {
    qn_world *world;
    void operator()(void *block) const {
        qn_memory_resize(world, block, 0);
    }
};

} // namespace

// A path as os.fsencode gives it, or null if it is empty.
static const char *path_of(const nb::bytes &path) {
    if (strlen(path.c_str()) != path.size()) {
        raise_error("InvalidError", "a path cannot hold a zero byte");
    }
    return path.size() > 0 ? path.c_str() : nullptr;
}

// Without a path, it gives the bytes.
static nb::object save_snapshot(World &world, const nb::bytes &path, bool compress) {
    const Call call(world, Access::reads);
    qn_snapshot_save_desc desc = {};
    desc.compress = compress;
    const char *file = path_of(path);
    if (file != nullptr) {
        call.check(without_gil([&] { return qn_snapshot_save(call.world(), file, &desc); }));
        return nb::none();
    }
    size_t length = 0;
    void *saved = without_gil([&] { return qn_snapshot_save_bytes(call.world(), &desc, &length); });
    const std::unique_ptr<void, Released> bytes(call.need(saved), {call.world()});
    return nb::bytes(bytes.get(), length);
}

static nb::list load_snapshot(World &world, const nb::bytes &path, const nb::bytes &bytes,
                              bool replace, bool merge) {
    const Call call(world, Access::alone);
    Warnings warnings;
    qn_snapshot_load_desc desc = {};
    desc.path = path_of(path);
    if (desc.path == nullptr) {
        desc.bytes = bytes.data();
        desc.length = bytes.size();
    }
    desc.replace = replace;
    desc.merge = merge;
    desc.on_warning = Warnings::hear;
    desc.context = &warnings;
    call.check(without_gil([&] { return qn_snapshot_load(call.world(), &desc); }));
    return warnings.list();
}

static nb::object compare_worlds(World &first, World &second) {
    const Call call(first, Access::reads);
    if (first.core == second.core) {
        return nb::none();
    }
    const Call other(second, Access::reads);
    qn_difference difference;
    without_gil([&] { return qn_world_compare(call.world(), other.world(), &difference); });
    call.check();
    other.check();
    return difference.found ? text_of(difference.message) : nb::none();
}

// A handle's destroy call says what it holds.
template <typename T, void (*destroy)(T *)> struct Held {
    static void end(void *pointer) {
        destroy(static_cast<T *>(pointer));
    }
    static Handle *make(const Call &call, T *pointer) {
        return new Handle(call.core.shared_from_this(), call.need(pointer), end);
    }
    static T *get(const Handle &handle, const char *what) {
        void *pointer = handle.get(what);
        if (!handle.is_ended_by(end)) {
            raise_error("WrongTypeError", std::string("this is no ") + what);
        }
        return static_cast<T *>(pointer);
    }
};

using HeldCheckpoint = Held<qn_checkpoint, qn_checkpoint_destroy>;
using HeldInspector = Held<qn_inspector, qn_inspector_destroy>;
using HeldPrefab = Held<qn_prefab, qn_prefab_destroy>;

namespace {

// A scene's descriptor, with all that it points to.
struct SceneSource {
    explicit SceneSource(const nb::dict &options)
        : path(option<nb::bytes>(options, "path")), root(option<nb::bytes>(options, "root")) {
        desc.path = path_of(path);
        desc.root = path_of(root);
        if (!options["text"].is_none()) {
            const char *text = texts.of(options["text"]);
            desc.text = text != nullptr ? text : "";
        }
        desc.under = entity_of(options["under"]);
        desc.reset = option<bool>(options, "reset");
        for (const auto &[name, entity] : items_of(option<nb::dict>(options, "bind"))) {
            bindings.push_back({texts.of(name), entity_of(entity)});
        }
        desc.bindings = bindings.data();
        desc.binding_count = bindings.size();
    }

    nb::bytes path;
    nb::bytes root;
    Texts texts;
    std::vector<qn_scene_binding> bindings;
    qn_scene_desc desc = {};
};

} // namespace

// Without a path, it gives the text. The second item has the warnings.
static nb::tuple save_scene(World &world, const nb::bytes &path, nb::handle root) {
    const Call call(world, Access::alone);
    Warnings warnings;
    qn_scene_save_desc desc = {};
    desc.root = entity_of(root);
    desc.on_warning = Warnings::hear;
    desc.context = &warnings;
    const char *file = path_of(path);
    if (file != nullptr) {
        call.check(without_gil([&] { return qn_scene_save(call.world(), file, &desc); }));
        return nb::make_tuple("", warnings.list());
    }
    char *saved = without_gil([&] { return qn_scene_save_text(call.world(), &desc); });
    const std::unique_ptr<char, Released> text(call.need(saved), {call.world()});
    return nb::make_tuple(text_of(text.get()), warnings.list());
}

static void bind_scenes(nb::module_ &m) {
    define(m, "save_scene", save_scene);
    define(m, "load_scene", [](World &world, const nb::dict &options) {
        const Call call(world, Access::alone);
        const SceneSource source(options);
        qn_scene scene = {};
        call.check(without_gil([&] { return qn_scene_load(call.world(), &source.desc, &scene); }));
        return scene.record;
    });
    define(m, "reload_scene", [](World &world, qn_entity record, const nb::dict &options) {
        const Call call(world, Access::alone);
        const SceneSource source(options);
        call.check(
            without_gil([&] { return qn_scene_reload(call.world(), {record}, &source.desc); }));
    });
    define(m, "unload_scene", [](World &world, qn_entity record) {
        const Call call(world, Access::alone);
        call.check(without_gil([&] { return qn_scene_unload(call.world(), {record}); }));
    });
    define(m, "find_in_scene", [](World &world, qn_entity record, const Text &path) {
        const Call call(world, Access::reads);
        const qn_entity found = qn_scene_find(call.world(), {record}, chars_of(path));
        call.check();
        return entity_object(found);
    });
    define(m, "scenes", [](World &world) {
        const Call call(world, Access::scans);
        std::vector<qn_scene> scenes(qn_scenes(call.world(), nullptr, 0));
        qn_scenes(call.world(), scenes.data(), scenes.size());
        call.check();
        nb::list records;
        for (const qn_scene scene : scenes) {
            records.append(scene.record);
        }
        return records;
    });
    define(m, "load_prefab", [](World &world, const nb::dict &options) {
        const Call call(world, Access::alone);
        const SceneSource source(options);
        return HeldPrefab::make(
            call, without_gil([&] { return qn_prefab_load(call.world(), &source.desc); }));
    });
    define(m, "spawn_prefab", [](Handle &handle, const nb::dict &given) {
        const Call call(handle.core, Access::changes);
        const qn_prefab *prefab = HeldPrefab::get(handle, "prefab");
        const GivenValues all(call, given, [&](const qn_component_info &info) {
            return qn_prefab_get_id(prefab, info.component, info.type->size);
        });
        const qn_entity root =
            qn_prefab_spawn_values(call.world(), prefab, all.values.data(), all.values.size());
        call.check();
        return entity_object(root);
    });
}

#ifdef LOADS_MICROHTTPD
extern "C" const char *quoin_load_microhttpd();
#else
static const char *quoin_load_microhttpd() {
    return nullptr;
}
#endif

static void bind_inspector(nb::module_ &m) {
    define(m, "inspect", [](World &world, uint16_t port, const Text &title) {
        const Call call(world, Access::alone);
        const char *problem = quoin_load_microhttpd();
        if (problem != nullptr) {
            raise_error("FileError", std::string("the inspector needs libmicrohttpd: ") + problem);
        }
        qn_inspector_desc desc = {};
        desc.port = port;
        desc.title = option_of(title);
        return HeldInspector::make(call, qn_inspector_create(call.world(), &desc));
    });
    define(m, "inspector_url", [](Handle &handle) {
        const Call call(handle.core, Access::reads);
        return text_of(qn_inspector_url(HeldInspector::get(handle, "inspector")));
    });
    define(m, "poll", [](Handle &handle, double wait) {
        const Call call(handle.core, Access::alone);
        qn_inspector *inspector = HeldInspector::get(handle, "inspector");
        call.check(without_gil([&] { return qn_inspector_poll(inspector, wait); }));
    });
    define(m, "take_step", [](Handle &handle) {
        const Call call(handle.core, Access::reads);
        return qn_inspector_take_step(HeldInspector::get(handle, "inspector"));
    });
}

void bind_state(nb::module_ &m) {
    define(m, "save_snapshot", save_snapshot);
    define(m, "load_snapshot", load_snapshot);
    define(m, "compare", compare_worlds);
    define(m, "hash", [](World &world) {
        const Call call(world, Access::reads);
        uint64_t hash = 0;
        call.check(without_gil([&] { return qn_world_hash(call.world(), &hash); }));
        return hash;
    });
    define(m, "checkpoint", [](World &world) {
        const Call call(world, Access::alone);
        return HeldCheckpoint::make(call,
                                    without_gil([&] { return qn_checkpoint_take(call.world()); }));
    });
    define(m, "restore", [](World &world, Handle &handle) {
        const Call call(world, Access::alone);
        if (handle.core != world.core) {
            raise_error("InvalidError", "the checkpoint is another world's");
        }
        qn_checkpoint *checkpoint = HeldCheckpoint::get(handle, "checkpoint");
        call.check(without_gil([&] { return qn_checkpoint_restore(call.world(), checkpoint); }));
    });
    bind_scenes(m);
    bind_inspector(m);
}

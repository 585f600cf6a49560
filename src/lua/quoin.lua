---@meta quoin
-- Annotations of the module `quoin`, for editors. They are never run.

---A handle. Null is nil.
---@alias quoin.Entity integer

---A component's value: a table by field name, its fields in order, its only field bare, a view, or
---true for its defaults.
---@alias quoin.Value table|string|number|boolean|userdata

---@alias quoin.Scalar string|number|boolean|nil

---@alias quoin.Event "add"|"set"|"remove"|"link"|"unlink"|"emit"

---@class quoin.FieldOptions
---@field was? string The component's former name
---@field not_saved? string[] Fields
---@field not_replicated? string[] Fields
---@field steps? table<string, number> By field, how finely the network sends it

---@class quoin.MigrateOptions: quoin.FieldOptions
---@field required? string[] Added with it, to an entity that lacks them

---@class quoin.ComponentOptions: quoin.MigrateOptions
---@field sparse? boolean Quick to add and remove, slower to iterate
---@field transient? boolean Sparse, and never saved, cloned or sent
---@field hides? boolean Hides its entities from queries that do not name it

---@class quoin.RelationOptions: quoin.FieldOptions
---@field fields? string Of the data on each link
---@field many? boolean A source may have several targets
---@field owned? boolean Sources die with their target
---@field acyclic? boolean
---@field symmetric? boolean Linking a to b links b to a.
---@field transient? boolean

---@class quoin.FieldInfo
---@field name string
---@field type string As a scene spells it
---@field default any
---@field was? string
---@field step number
---@field not_saved boolean
---@field not_replicated boolean

---@class quoin.ComponentInfo
---@field name string
---@field was? string
---@field size integer
---@field fields quoin.FieldInfo[]
---@field required string[]
---@field sparse boolean
---@field transient boolean
---@field hides boolean
---@field relation boolean
---@field many boolean
---@field owned boolean
---@field acyclic boolean
---@field symmetric boolean

---@class quoin.SourceOptions
---@field added? quoin.Entity[] Known to be new; it may be incomplete
---@field removed? quoin.Entity[] Known to be dropped; it may be incomplete
---@field despawn_dropped? boolean

---@class quoin.QueryOptions
---@field late? boolean Treat unknown components as absent until they are registered
---@field sort_by? string A field, such as "Health.hp"
---@field descending? boolean
---@field parents_first? string A relation
---@field shuffled? boolean Each run has a new random order, from the world's seed

---@class quoin.QueryParts
---@field fetch? string|string[]
---@field filter? string|string[] All of a list must hold

---@class quoin.QueryTable: quoin.QueryParts, quoin.QueryOptions

---@class quoin.FetchInfo
---@field kind "value"|"entity"|"has"|"all"
---@field name? string
---@field relation? string
---@field mut boolean
---@field optional boolean
---@field resource boolean
---@field ancestor boolean
---@field inherited? true
---@field variable? string Without the @

---What systems and sets share. A state's value is written as "Mode.play".
---@class quoin.TurnOptions
---@field schedule? string
---@field set? string The set that it lies in
---@field before? string|string[]
---@field after? string|string[]
---@field when? string|quoin.QueryParts It is skipped while this query has no match
---@field every? number Seconds between its runs
---@field during? string|string[] It runs while each state that is named has one of these values
---@field on_enter? string|string[] It runs only when one of these values is entered
---@field on_exit? string|string[] It runs only when one of these values is left

---@class quoin.SystemOptions: quoin.QueryOptions, quoin.TurnOptions

---@class quoin.SystemSetOptions: quoin.TurnOptions
---@field late? boolean `when` may name components that are not registered yet
---@field fixed? number The members run once for each time that so many seconds have passed
---@field max_passes? integer The most passes of a fixed set in one step

---@class quoin.StateInfo
---@field name string
---@field values string[]
---@field value? string Of the resource
---@field entered? string The value that is in effect

---@class quoin.Clock
---@field steps integer
---@field seconds number
---@field passes integer

---@class quoin.SystemInfo
---@field name string
---@field schedule? string
---@field enabled boolean
---@field runs integer
---@field last_seconds number
---@field total_seconds number
---@field set? string
---@field module? string
---@field during? string
---@field on_enter? string
---@field on_exit? string
---@field every? number
---@field fixed? number
---@field dropped_passes? integer
---@field skipped? string Why it did not run

---@class quoin.ObserverOptions
---@field name? string An observer of the same name is replaced
---@field entity? quoin.Entity Only events on this entity
---@field old? boolean For "set": also give the function the old value and the new

---@class quoin.DiffWriterOptions
---@field filter? string Which entities; without change terms
---@field components? string[] Components, relations, and resources as "res Name"

---@class quoin.DiffReaderOptions
---@field max_bytes? integer Of one diff
---@field max_entities? integer That the stream has at one time

---@class quoin.ServerOptions
---@field filter? string Which entities; default: all
---@field components? string[] Components, relations, and resources as "res Name"; default: all
---@field include? string[] To add to those
---@field exclude? string[] To take out of them
---@field owner_only? string[] Those that go to an entity's owner alone
---@field space? string A component with a space, in which peers see only what is near
---@field sight_margin? number How far beyond a radius what is seen stays so; default: a tenth of it
---@field naming? "auto"|"aliases"|"handles" What clients know the entities by
---@field messages? string[] Types that may be sent, either way
---@field id? integer A client that reconnects keeps its entities only if this is the same

---@class quoin.PeerOptions
---@field bytes_per_second? number The ceiling; default: 1,000,000
---@field timeout? number Seconds of silence; default: 10

---@class quoin.ClientOptions: quoin.PeerOptions
---@field learn? boolean Register the server's types
---@field predicted? string A query; what matches is written only by a rewind
---@field history? integer Versions to keep of each entity, up to 64; default: 16
---@field max_entities? integer
---@field max_bytes? integer

---@class quoin.LossyOptions
---@field loss? number From 0 to 1
---@field repeats? number From 0 to 1
---@field delay? number Seconds
---@field jitter? number Up to so many seconds more
---@field bytes_per_second? number Of the bottleneck
---@field queue_bytes? number That may wait there; default: a second's
---@field seed? integer

---@class quoin.LossyStats
---@field bytes_carried integer Let into the bottleneck
---@field datagrams_dropped integer By its full queue
---@field queueing number The seconds that a datagram sent now would wait there

---@class quoin.TransportOptions
---@field address string "HOST:PORT", or "PORT" for loopback
---@field timeout? number Seconds of silence; default: 10
---@field lossy? quoin.LossyOptions Simulated under all that this end sends

---@class quoin.ConnectOptions: quoin.TransportOptions
---@field token? string
---@field token_file? string

---@class quoin.TokenOptions
---@field key? string One of `key` and `key_file`
---@field key_file? string
---@field user string Up to 64 bytes
---@field seconds? number The time there is to connect with it; default: 60
---@field issued? integer From when those count, as `os.time` gives; default: now

---@class quoin.TransportStats
---@field state "connecting"|"open"|"ended"
---@field reason? string Why a client is not connected, or a listener last turned somebody away
---@field handshakes integer
---@field pending integer
---@field resumed integer
---@field refused integer
---@field ignored integer

---@class quoin.ListenOptions: quoin.TransportOptions
---@field key? string Admits only the holders of its tokens
---@field key_file? string
---@field refuse? fun(user: string?, address: string): string? Gives a reason, or nil to admit
---@field insecure? boolean Allows an address that is not on loopback, without a key
---@field max_peers? integer Default: 64
---@field bytes_per_second? number For each peer

---@class quoin.SendOptions
---@field unreliable? boolean At most once, in place of once and in order

---@class quoin.Interpolated
---@field component string
---@field angles? string Fields in radians, parted by spaces
---@field rotations? string Fields whose floats are quaternions, four at a time
---@field teleport? number If it moves further in a tick, it jumps

---@class quoin.Declaration
---@field input? string A component, which each tick is written to what a peer owns
---@field set? string The systems that both ends run; it is added if there is none
---@field step? number Seconds in a tick; default: the set's `fixed`
---@field interpolated? (string|quoin.Interpolated)[]
---@field max_lag? number The most seconds that `as_seen` goes back; default: 0.5
---@field min_delay? number Seconds of delay beyond what the link calls for
---@field smoothing? number Seconds over which a correction fades; default: 0.1
---@field exact? boolean Predicted entities show their last tick's values

---@class quoin.RealtimeStats
---@field tick integer The last that the shared set ran here
---@field shown number The capture that is on show, or that `as_seen` goes back to
---@field delay number Seconds by which that is behind
---@field lead number Of a client: seconds by which `tick` is ahead of what it has heard
---@field replays integer Of a client: how often the prediction was wrong
---@field replayed integer Of a client: the ticks that were run again
---@field buffered integer Of a peer: inputs that wait for their tick
---@field missed integer Of a peer: ticks whose input did not come in time

---@class quoin.OfferOptions
---@field predicted? boolean A rewind despawns it unless the server has confirmed it

---@class quoin.NetStats
---@field state "connecting"|"refused"|"joining"|"joined"|"timed out"|"closed"
---@field connections integer
---@field undelivered integer Reliable messages that were given up
---@field tick integer
---@field round_trip number Seconds
---@field bytes_sent integer
---@field bytes_received integer
---@field datagrams_sent integer
---@field datagrams_received integer
---@field datagrams_lost integer
---@field entities integer
---@field backlog integer
---@field link_rate number The bytes a second that the link is taken to carry from this end

---@class quoin.TransportEvent
---@field peer quoin.Peer
---@field seat integer From 1 to `max_peers`
---@field joined boolean Or else it has left, and lasts until the next receive
---@field reason? string Why it left
---@field user? string As its token says
---@field address string

---@class quoin.LogOptions
---@field components? string[] Report their removals, or their links and reorders
---@field spawns? boolean
---@field despawns? boolean

---@class quoin.Stats
---@field entities integer
---@field components integer
---@field tables integer
---@field links integer
---@field row_moves integer

---@class quoin.LoadOptions
---@field under? quoin.Entity The parent of the scene's top-level entities
---@field bind? table<string, quoin.Entity|false> What each "@name" stands for
---@field allow_unbound? boolean
---@field root? string The folder that nested files must stay under

---@class quoin.LoadTextOptions: quoin.LoadOptions
---@field name? string What messages call the text

---@class quoin.PrefabOptions: quoin.LoadOptions
---@field live? boolean Its reloads reach the instances

---@class quoin.PrefabTextOptions: quoin.PrefabOptions
---@field name? string What messages call the text, and what a live prefab is known by

---@class quoin.SaveOptions
---@field root? quoin.Entity Only this entity and those below it
---@field query? quoin.Query Only its matches
---@field components? string[] Only these components and relations
---@field deny_components? string[]
---@field resources? string[] Only these resources
---@field deny_resources? string[]
---@field json? boolean
---@field on_warning? fun(message: string) Hears of each thing that the scene cannot keep

---@class quoin.SnapshotOptions
---@field compress? boolean

---@class quoin.LoadSnapshotOptions
---@field replace? boolean Despawn the entities that are there, once the load can no longer fail
---@field merge? boolean Add the entities to those that are there, under new handles
---@field max_bytes? integer Refuse a snapshot that holds more
---@field on_warning? fun(message: string) Hears of each field or component that was dropped

---@class quoin.Difference
---@field message string
---@field entity? quoin.Entity
---@field component? string
---@field field? string

---@class quoin.ReloadOptions
---@field reset? boolean Also take back what the game did to the scene
---@field bind? table<string, quoin.Entity|false> Bindings to add or replace
---@field allow_unbound? boolean
---@field root? string

---@class quoin.ReloadFileOptions: quoin.ReloadOptions
---@field path? string Another file, from now on

---@class quoin.ReloadTextOptions: quoin.ReloadOptions
---@field name? string

---@class quoin.SceneChange
---@field kind "migrate"|"spawn"|"despawn"|"add"|"set"|"remove"|"link"|"unlink"|"reorder"
---@field entity? quoin.Entity Nil for a type and for a resource
---@field key? string
---@field component? string
---@field target? quoin.Entity

---@class quoin.WriteBackOptions
---@field entities? quoin.Entity[] Only the changes of these, which may have been despawned
---@field components? string[] Only the changes of these components, relations and resources
---@field deny_components? string[]
---@field nested? boolean Write the changes of a nested file's entities into that file
---@field adopt_all? boolean Take every entity and resource of the world as adopted

---@class quoin.FileEdit
---@field path string
---@field before string
---@field after string
---@field diff string In the unified format

---@class quoin.SceneInfo
---@field path? string
---@field host? quoin.Entity
---@field entity_count integer

---@class quoin
---@field version string
local quoin = {}

---Makes an empty world, which lasts until it is closed or collected.
---@param options? {max_reactions: integer?, seed: integer?}
---@return quoin.World
function quoin.world(options) end

---Makes a world from a snapshot, with the types that it describes.
---@param path string
---@return quoin.World
function quoin.open(path) end

---The filter that holds where all of these do.
---@param ... string|string[]
---@return string
function quoin.all(...) end

---The filter that holds where any of these does.
---@param ... string|string[]
---@return string
function quoin.any(...) end

---The filter that holds where none of these does.
---@param ... string|string[]
---@return string
function quoin.none(...) end

---The length of the diff that begins at a position in a file of them.
---@param bytes string
---@param first? integer Default: 1
---@return integer? length Nil if not even its header is there
function quoin.diff_length(bytes, first) end

---Makes a new key, for a listener and for making its tokens. Keep it secret.
---@return string
function quoin.key() end

---Makes a token, which admits one client to a listener that has the key.
---@param options quoin.TokenOptions
---@return string
function quoin.token(options) end

---@class quoin.World
local World = {}

---Despawns everything, which observers hear of, and frees the world. Not for the host's.
function World:close() end

---Despawns every entity, resources last.
function World:despawn_all() end

---Makes room for so many entities in all that have just these components.
---@param count integer
---@param ... string
function World:reserve(count, ...) end

---Gives back the room that is not in use.
function World:shrink() end

---@return quoin.Stats
function World:stats() end

---Calls a function with changes queued, applies them, and gives what it returned.
---@param body fun(): ...
---@return any ...
function World:batch(body) end

---Calls a function where changes are made at once: now, or else in its turn in the queue.
---@param body fun()
function World:defer(body) end

---Whether changes are being queued.
---@return boolean
function World:is_deferred() end

---Registers a component. Doing so again with the same fields is harmless.
---@param name string
---@param fields? string As in a scene's types: "hp: f32, max: {type: f32, default: 100}"
---@param options? quoin.ComponentOptions
function World:component(name, fields, options) end

---@param name string
---@param options? quoin.RelationOptions
function World:relation(name, options) end

---Gives a component or a relation other fields, and converts every value by field name.
---Refused for one that the host was compiled with.
---@param name string
---@param fields? string
---@param options? quoin.MigrateOptions
function World:migrate(name, fields, options) end

---The names of the components and relations, in the order registered.
---@return string[]
function World:components() end

---@param name string
---@return quoin.ComponentInfo? info Nil if it is not registered
function World:describe(name) end

---Reads a component's value from text in a scene's spelling.
---@param name string
---@param text string
---@return table
function World:parse(name, text) end

---@param components? table<string, quoin.Value>
---@return quoin.Entity
function World:spawn(components) end

---Spawns all of them or none.
---@param count integer
---@param components? table<string, quoin.Value[]|boolean> A list of values for each, or true
---@return quoin.Entity[]
function World:spawn_many(count, components) end

---Despawns with all that is owned.
---@param entities quoin.Entity|quoin.Entity[]
function World:despawn(entities) end

---Removes all of an entity's components, and keeps its links.
---@param entity quoin.Entity
function World:clear(entity) end

---@param entity quoin.Entity|false|nil
---@return boolean
function World:alive(entity) end

---@param entity quoin.Entity|false|nil
---@param name string A component or a relation
---@return boolean
function World:has(entity, name) end

---@param entity quoin.Entity
---@param name string
---@return table? copy
function World:get(entity, name) end

---One field of a component, to read and write in place by entity: `hp[e] = hp[e] - 1`.
---@param name string Such as "Health.hp"
---@return table<quoin.Entity, any> accessor
function World:field(name) end

---Asks the host to end its loop, as `quoin run` does after this step.
function World:stop() end

---@return boolean
function World:has_stopped() end

---Calls `define`, and makes what it adds a module that takes the place of any of that name. If it
---fails, the systems, sets and observers are as before.
---@param name string
---@param define fun()
function World:module(name, define) end

---Removes a module or a mod, with all that it has added.
---@param name string
function World:remove_module(name) end

---@param name string
---@param enabled boolean
function World:enable_module(name, enabled) end

---@class quoin.ModuleInfo
---@field name string
---@field parent? string The module that owns it
---@field enabled boolean
---@field failure? string The message for which it was switched off

---The modules and mods, in the order defined.
---@return quoin.ModuleInfo[]
function World:modules() end

---@class quoin.ModOptions
---@field reads? string[]
---@field writes? string[] It may read these too.
---@field memory? integer Bytes in its Lua state, and as many in the world. Default: 32 MiB
---@field instructions? integer In one turn. Default: 50 million
---@field seconds? number In one turn. Default: 1
---@field entities? integer Default: 10000
---@field on_failure? fun(name: string, message: string) Default: print to standard error

---Runs a module in a Lua state of its own, with only the listed components and those that it
---declares.
---@param name string
---@param source string
---@param options? quoin.ModOptions
function World:mod(name, source, options) end

---Writes one field of many entities, in place. A nil leaves its entity as it is.
---@param name string Such as "Health.hp"
---@param entities quoin.Entity[]
---@param values any[]
function World:set_column(name, entities, values) end

---A named stream of random numbers from the world's seed. It is saved, restored and hashed with the
---world.
---@param name string
---@return quoin.Random
function World:random(name) end

---@return integer
function World:seed() end

---Sets the seed, and starts every stream afresh.
---@param seed integer
function World:set_seed(seed) end

---Makes equality, ranges and `sort_by` on a field cost what they return.
---@param field string Such as "Player.id"
function World:index(field) end

---@param field string
function World:drop_index(field) end

---Two or three coordinates, as the space has axes.
---@alias quoin.Point number[]

---@class quoin.SpaceOptions
---@field fields string[]? The coordinates; default: all of the component's numbers
---@field wrap number[]? The length after which each axis begins again; zero for one that does not

---Declares a component to be a position, for `within`, `nearest` and `inside`.
---@param name string
---@param options quoin.SpaceOptions?
function World:space(name, options) end

---@param name string
function World:drop_space(name) end

---The entities within a radius, in order of slot. An entity is not its own neighbour.
---@param name string
---@param radius number
---@param centre quoin.Entity|quoin.Point
---@return quoin.Entity[]
function World:within(name, radius, centre) end

---At most `count` entities, nearest first. An entity is not its own neighbour.
---@param name string
---@param count integer
---@param centre quoin.Entity|quoin.Point
---@return quoin.Entity[]
function World:nearest(name, count, centre) end

---The entities in a box, in order of slot.
---@param name string
---@param low quoin.Point
---@param high quoin.Point
---@return quoin.Entity[]
function World:inside(name, low, high) end

---The shortest way from one entity to another, across a seam if need be.
---@param name string
---@param from quoin.Entity
---@param to quoin.Entity
---@return number x
---@return number y
---@return number? z
function World:offset(name, from, to) end

---Adds the component or replaces its value. Fields left out take their defaults.
---@param entity quoin.Entity
---@param name string
---@param value? quoin.Value
function World:set(entity, name, value) end

---Adds the component with its defaults, unless the entity has it.
---@param entity quoin.Entity
---@param name string
function World:add(entity, name) end

---@param entity quoin.Entity
---@param name string
function World:remove(entity, name) end

---Switches a component off or on. While off it keeps its value, but is absent to queries.
---@param entity quoin.Entity
---@param name string
---@param on boolean
function World:toggle(entity, name, on) end

---Whether the entity has the component, and that is not off.
---@param entity quoin.Entity?
---@param name string
---@return boolean
function World:is_on(entity, name) end

---Registers the tag that says that a component is off, and returns its name.
---@param name string
---@return string
function World:register_toggle(name) end

---Its components, and the relations in which it has a target.
---@param entity quoin.Entity
---@return string[]
function World:components_of(entity) end

---@param path string Names from a root down: "ship/turret"
---@param parent? quoin.Entity Start at its children
---@return quoin.Entity?
function World:lookup(path, parent) end

---@param entity quoin.Entity
---@return string
function World:path(entity) end

---@param name string
---@param value? quoin.Value
function World:set_resource(name, value) end

---@param name string
---@return table? copy
function World:resource(name) end

---@param name string
function World:remove_resource(name) end

---@param name string
---@return quoin.Entity?
function World:resource_entity(name) end

---The names of the resources that are present.
---@return string[]
function World:resources() end

---@param source quoin.Entity
---@param relation string
---@param target quoin.Entity
---@param data? quoin.Value Without it, a link that is there keeps its own
function World:link(source, relation, target, data) end

---@param source quoin.Entity
---@param relation string
---@param target quoin.Entity|false|nil Nil or false is an error if there are links
---@overload fun(self: quoin.World, source: quoin.Entity, relation: string)
function World:unlink(source, relation, target) end

---Removes all of the source's links of the relation.
---@param source quoin.Entity
---@param relation string
function World:unlink_all(source, relation) end

---The source's first target.
---@param source quoin.Entity
---@param relation string
---@return quoin.Entity?
function World:target(source, relation) end

---@param source quoin.Entity
---@param relation string
---@param target quoin.Entity
---@return table? copy Nil if there is no such link
function World:link_data(source, relation, target) end

---@param target quoin.Entity
---@param relation string
---@return integer
function World:source_count(target, relation) end

---@param target quoin.Entity
---@param relation string
---@return quoin.Entity[]
function World:sources(target, relation) end

---@param source quoin.Entity
---@param relation string
---@return quoin.Entity[]
function World:targets(source, relation) end

---Nearest first.
---@param entity quoin.Entity
---@param relation string
---@return quoin.Entity[]
function World:ancestors(entity, relation) end

---Depth first, parents before their children.
---@param entity quoin.Entity
---@param relation string
---@return quoin.Entity[] entities
---@return integer[] depths
function World:descendants(entity, relation) end

---Sets a target's whole list of sources. Kept links keep their data and raise no event.
---@param target quoin.Entity
---@param relation string
---@param list quoin.Entity[]
---@param options? quoin.SourceOptions
function World:replace(target, relation, list, options) end

---The same for `count` sources from the position `first` on.
---@param target quoin.Entity
---@param relation string
---@param first integer From 1
---@param count integer
---@param list quoin.Entity[]
---@param options? quoin.SourceOptions
function World:splice(target, relation, first, count, list, options) end

---Sorts a target's sources, stably.
---@param target quoin.Entity
---@param relation string
---@param less fun(a: quoin.Entity, b: quoin.Entity): boolean
function World:sort_sources(target, relation, less) end

---Reorders the tables' rows, so that entities with the same first target follow each other.
---@param relation string
function World:group_sources(relation) end

---Copies an entity with all that it owns.
---@param entity quoin.Entity
---@return quoin.Entity
function World:clone(entity) end

---Switches an entity off or on, with all that is or comes to be below it.
---@param root quoin.Entity
---@param enabled boolean
function World:enable(root, enabled) end

---@param query string|quoin.QueryTable
---@param options? quoin.QueryOptions
---@return quoin.Query
function World:query(query, options) end

---Whether one query writes what the other reads or writes, on an entity that could match both.
---@param first string|quoin.QueryTable|quoin.Query
---@param second string|quoin.QueryTable|quoin.Query
---@return boolean
---@return string? component
function World:conflicts(first, second) end

---Adds a system, in the place of a script's of that name. It is given its queries, and then dt.
---@param name string
---@param queries string|quoin.QueryParts|(string|quoin.QueryParts)[]|nil
---@param run function
---@param options? quoin.SystemOptions
function World:system(name, queries, run, options) end

---@param name string
function World:remove_system(name) end

---@param name string
---@param enabled boolean
function World:enable_system(name, enabled) end

---Binds a parameter in every query of the system that has it.
---@param system string
---@param name string
---@param value quoin.Scalar
function World:bind_system(system, name, value) end

---Runs the default schedule. A failure does not stop it; the first is raised at its end.
---@param dt number
function World:step(dt) end

---@param schedule string
---@param dt number
function World:run_schedule(schedule, dt) end

---Describes a schedule's order, and why each system waits for another.
---@param schedule? string
---@return string
function World:explain_schedule(schedule) end

---@return quoin.SystemInfo[]
function World:systems() end

---@param on boolean
function World:time_systems(on) end

---Adds a set, in the place of a script's of that name. It is removed and switched as a system is.
---@param name string
---@param options? quoin.SystemSetOptions
function World:system_set(name, options) end

---Runs a set's members once, whatever its timer says.
---@param name string
---@param dt? number By default a fixed set's own, or else zero
function World:run_set(name, dt) end

---How far a set or system with a timer has come towards its next run, from 0 up to 1.
---@param name string
---@return number
function World:fraction(name) end

---@return quoin.SystemInfo[]
function World:system_sets() end

---All zero until the clock is started, or a step has used a timer or a state.
---@return quoin.Clock
function World:clock() end

function World:start_clock() end

---Adds a state: a resource with one of these values, at first the first. An entity with the
---component "During" .. name is despawned when the state leaves that component's value.
---@param name string
---@param values? string[] Without them, the component must exist and have one field, an enum
function World:state(name, values) end

---Sets the resource. The change takes effect as the next step begins.
---@param name string
---@param value string
function World:set_state(name, value) end

---@param name string
---@return string?
function World:get_state(name) end

---@return quoin.StateInfo[]
function World:states() end

---The function is given the entity, and then a link's target or an emitted event's payload.
---After the payload of an event that bubbles comes the entity where it began.
---With the option `old`, copies of the old value and the new come last. The old one is nil
---after an add.
---@param event quoin.Event
---@param name string A component or a relation
---@param notify fun(entity: quoin.Entity, ...: any)
---@param options? quoin.ObserverOptions
---@return string name The observer's
function World:observe(event, name, notify, options) end

---@param name string
function World:remove_observer(name) end

---@param name string
---@param enabled boolean
function World:enable_observer(name, enabled) end

---@param entity quoin.Entity?
---@param name string Any component
---@param payload? quoin.Value
function World:emit(entity, name, payload) end

---Raises an event on the entity, then on its target, and so on up.
---@param entity quoin.Entity
---@param relation string With one target
---@param name string Any component
---@param payload? quoin.Value
function World:bubble(entity, relation, name, payload) end

---In an observer of "emit": the event goes no further up.
function World:stop_event() end

---Starts reading removals, despawns and links. Close a log that you stop reading.
---@param options quoin.LogOptions
---@return quoin.Log
function World:log(options) end

---Starts a stream of this world's changes. Close a writer that you stop using.
---@param options quoin.DiffWriterOptions
---@return quoin.DiffWriter
function World:diff_writer(options) end

---@param options? quoin.DiffReaderOptions
---@return quoin.DiffReader
function World:diff_reader(options) end

---@param options? quoin.ServerOptions
---@return quoin.Server
function World:server(options) end

---@param options? quoin.ClientOptions
---@return quoin.Client
function World:client(options) end

---A simulated link, one way.
---@param options? quoin.LossyOptions
---@return quoin.Lossy
function World:lossy(options) end

---@param path string
---@param options? quoin.LoadOptions
---@return quoin.Scene scene Nil if the load was queued
function World:load(path, options) end

---@param text string
---@param options? quoin.LoadTextOptions
---@return quoin.Scene scene Nil if the load was queued
function World:load_text(text, options) end

---Saves the world, or a part of it, as a scene; or as a snapshot if the path ends in .qns.
---@param path string
---@param options? quoin.SaveOptions|quoin.SnapshotOptions
function World:save(path, options) end

---@param options? quoin.SaveOptions
---@return string
function World:save_text(options) end

---The world's snapshot.
---@param options? quoin.SnapshotOptions
---@return string
function World:save_bytes(options) end

---Loads a snapshot into this world, which must be empty unless it replaces or merges.
---@param path string
---@param options? quoin.LoadSnapshotOptions
---@return table<quoin.Entity, quoin.Entity>? handles After a merge, the new one for each saved one
function World:load_snapshot(path, options) end

---@param bytes string
---@param options? quoin.LoadSnapshotOptions
---@return table<quoin.Entity, quoin.Entity>? handles After a merge, the new one for each saved one
function World:load_bytes(bytes, options) end

---Keeps the world's state in memory. Not during a step or a loop.
---@return quoin.Checkpoint
function World:checkpoint() end

---Puts the world back exactly. Later checkpoints can no longer be restored.
---@param checkpoint quoin.Checkpoint
function World:restore(checkpoint) end

---The world's one history of edits. Options that are given replace its limits.
---@param options? quoin.HistoryOptions
---@return quoin.History
function World:history(options) end

---Tells apart the lives of a handle that a restore has revived or let be reissued.
---@param entity quoin.Entity
---@return integer
function World:incarnation(entity) end

---@return integer
function World:hash() end

---The first difference between two worlds, or nil.
---@param other quoin.World
---@return quoin.Difference?
function World:compare(other) end

---@return quoin.Scene[]
function World:scenes() end

---Reads a scene with one top-level entity, to be spawned often.
---@param path string
---@param options? quoin.PrefabOptions
---@return quoin.Prefab
function World:prefab(path, options) end

---@param text string
---@param options? quoin.PrefabTextOptions
---@return quoin.Prefab
function World:prefab_text(text, options) end

---Watches the files of all the world's scenes and live prefabs.
---@param options? {interval: number?, reset: boolean?}
---@return quoin.Watcher
function World:watcher(options) end

---@class quoin.Query
local Query = {}

---For a `for` loop: the entity, then each other fetch. Changes of structure wait until it ends.
---@return fun(): quoin.Entity, any, any, any, any, any, any, any, any
---@return nil
---@return nil
---@return userdata closer
function Query:each() end

---Calls a function with each match and the values of its fields, and stores the results in those
---fields, from the first on. Changes of structure wait until it ends.
---@param names string Such as "Health.hp Poison.rate"; "@friend" and "@friend:Health.hp" are
---read-only
---@param f fun(entity: quoin.Entity, ...: any): ...
function Query:map(names, f) end

---Gives a list of the matches, and then a list of values for each field.
---@param names string As for `map`
---@return quoin.Entity[] entities
---@return any[] ...
function Query:columns(names) end

---Tests one entity. Gives true and copies of its items, or false and "unmatched" or "dead".
---@param entity quoin.Entity
---@return boolean
---@return any ...
function Query:match(entity) end

---The matches, as one run. One with many results of a join stands once.
---@return quoin.Entity[]
function Query:entities() end

---It consumes no changes.
---@return integer
function Query:count() end

---The match that a loop would begin with. It consumes no changes.
---@return quoin.Entity?
function Query:first() end

---@class quoin.SummaryOptions
---@field by? string The keys to group by, such as "Team.id, ChildOf"
---@field sort_by? string A column, such as "count"; by default the keys
---@field descending? boolean

---Counts and measures the matches, at native speed. It gives a row for each group, and without `by`
---always one. A row has each cell by its position, keys first, and by its label.
---@param text string Such as "count, mean(Health.hp)"
---@param options? quoin.SummaryOptions
---@return table<integer|string, any>[] rows
function Query:summary(text, options) end

---@class quoin.Grid
---@field component string It has the coordinates
---@field width integer
---@field height integer
---@field x? string The field of that coordinate, if it has another name
---@field y? string
---@field wrap? boolean Each edge joins the opposite one
---@field orthogonal? boolean A step is to one of 4 cells, and not of 8

---@class quoin.GridReach
---@field steps? integer How far the cells may be; with none, the entity's own is the only one
---@field own_cell? boolean Whether its own cell counts too

---@class quoin.GridSumOptions: quoin.GridReach
---@field of? quoin.Query Whose matches are counted; by default this query's
---@field field? string A field of theirs to add up, in place of counting

---Sets a field of each match to a count or a sum over the cells around it, by default next to it.
---@param grid quoin.Grid
---@param into string Such as "Life.neighbours"
---@param options? quoin.GridSumOptions
function Query:grid_sum(grid, into, options) end

---Moves each match to a random cell around it, by default one step away.
---@param grid quoin.Grid
---@param reach? quoin.GridReach
function Query:grid_wander(grid, reach) end

---Moves the matches, in a random order, to random cells that hold no match of either query.
---@param grid quoin.Grid
---@param others quoin.Query
---@return integer moved
function Query:grid_move_to_empty(grid, others) end

---Lets the matches, in a random order, each claim a random target, by default in its own cell. No
---entity is in two claims.
---@param grid quoin.Grid
---@param targets quoin.Query
---@param reach? quoin.GridReach
---@return quoin.Entity[] claimers
---@return quoin.Entity[] claimed
function Query:grid_claim(grid, targets, reach) end

---Applies update expressions to every match, or to every result of a join, at native speed. Each
---value that it writes raises one "set" event.
---@param text string Such as "Position.x += Velocity.x * dt"
---@param parameters? table<string, quoin.Scalar>
---@return integer matches
function Query:update(text, parameters) end

---Despawns every match.
function Query:despawn() end

---Gives `$name` a value, which stays until the next.
---@param name string
---@param value quoin.Scalar
---@return quoin.Query self
function Query:bind(name, value) end

---The query in its standard spelling.
---@return string
function Query:text() end

---@return string
function Query:explain() end

---@return string[]
function Query:parameters() end

---@return quoin.FetchInfo[]
function Query:fetches() end

---Frees the query without waiting for the collector.
function Query:close() end

---@class quoin.Random
local Random = {}

---Each integer from `low` to `high` is equally likely, both included.
---@param low integer
---@param high integer
---@return integer
function Random:int(low, high) end

---At least 0 and less than 1.
---@return number
function Random:float() end

---@param mean? number Default: 0
---@param deviation? number Default: 1
---@return number
function Random:normal(mean, deviation) end

---@param probability number
---@return boolean
function Random:chance(probability) end

---One of the items, or nil if there is none.
---@param list any[]
---@return any
function Random:pick(list) end

---Shuffles the list in place, and returns it.
---@param list any[]
---@return any[]
function Random:shuffle(list) end

---@param count integer
---@param low integer
---@param high integer
---@return integer[]
function Random:ints(count, low, high) end

---@param count integer
---@return number[]
function Random:floats(count) end

---@param count integer
---@param mean? number
---@param deviation? number
---@return number[]
function Random:normals(count, mean, deviation) end

---An entity's own numbers for this step, which no order or other draw changes.
---@param entity quoin.Entity
---@return quoin.Random
function Random:of(entity) end

---A predicted entity's numbers for this tick: the same at both ends, and in every replay.
---@param entity quoin.Entity
---@return quoin.Random
function Random:of_tick(entity) end

---@class quoin.Log
local Log = {}

---The oldest entry that has not been read, or nil. A log that fell too far behind gives "lost"
---alone, in place of all that it held.
---@return "spawn"|"despawn"|"remove"|"link"|"unlink"|"reorder"|"lost"|nil kind
---@return quoin.Entity entity
---@return string? component
---@return quoin.Entity? target
function Log:next() end

---For a `for` loop over what `next` gives.
---@return fun(): string, quoin.Entity, string?, quoin.Entity?
---@return quoin.Log
function Log:each() end

function Log:close() end

---@class quoin.DiffWriter
local DiffWriter = {}

---Everything since the last write; empty if nothing has changed.
---@return string diff
function DiffWriter:write() end

---Has the next diff hold the whole state, so that a new reader can begin with it.
function DiffWriter:restart() end

function DiffWriter:close() end

---@class quoin.DiffReader
local DiffReader = {}

---Applies one diff, whole or not at all.
---@param diff string
function DiffReader:apply(diff) end

---This world's copy of the sender's entity.
---@param remote quoin.Entity?
---@return quoin.Entity?
function DiffReader:entity(remote) end

---Leaves its entities in the world.
function DiffReader:close() end

---@class quoin.Checkpoint
local Checkpoint = {}

---Frees the checkpoint without waiting for the collector.
function Checkpoint:close() end

---@class quoin.HistoryOptions
---@field max_bytes? integer Past this the oldest edits are dropped. 128 MiB at first.
---@field max_edits? integer 1000 at first.

---@class quoin.RecordOptions
---@field merge? boolean Join the edit just before, if that has the same name.

---@class quoin.UndoOptions
---@field partly? boolean Leave out what play has since made impossible, instead of failing.

---@class quoin.HistoryEntry
---@field name string
---@field bytes integer
---@field undone boolean

---@class quoin.HistoryInfo
---@field count integer
---@field done integer The first so many edits can be undone, and the others redone.
---@field bytes integer
---@field max_bytes integer
---@field max_edits integer
---@field recording boolean
---@field replaying boolean Observers are hearing of an undo, a redo or a rollback.

---@class quoin.History
local History = {}

---Calls `edit`, and records all that it changes as one edit. If it fails, that is taken back.
---@param name string
---@param edit function
---@param options? quoin.RecordOptions
---@return any ... What `edit` returns.
function History:record(name, edit, options) end

---Undoes the newest edit, wholly or not at all.
---@param options? quoin.UndoOptions
---@return string? name Nil if there is nothing to undo.
---@return integer? left_out With `partly`.
function History:undo(options) end

---@param options? quoin.UndoOptions
---@return string? name Nil if there is nothing to redo.
---@return integer? left_out With `partly`.
function History:redo(options) end

---The new handle of an entity that has been brought back. Any other is returned as it is.
---@param entity? quoin.Entity
---@return quoin.Entity?
function History:resolve(entity) end

---Oldest first.
---@return quoin.HistoryEntry[]
function History:entries() end

---@return quoin.HistoryInfo
function History:info() end

---Drops every edit, and changes nothing else.
function History:clear() end

---@class quoin.Server
local Server = {}

---Begins the next tick, with what has changed.
function Server:capture() end

---@param options? quoin.PeerOptions
---@return quoin.Peer
function Server:add_peer(options) end

---Makes a peer for each client that it admits, over encrypted UDP.
---@param options quoin.ListenOptions
---@return quoin.Transport
function Server:listen(options) end

---Sets the entity's `NetGroup`, which its descendants inherit.
---@param entity quoin.Entity
---@param group integer
function Server:set_group(entity, group) end

---Sets the entity's `NetSight`: its owner sees what is within this radius of it.
---@param entity quoin.Entity
---@param radius number
function Server:set_sight(entity, radius) end

---Sets the entity's `NetOwner`, which its descendants inherit.
---@param entity quoin.Entity
---@param owner? quoin.Peer
function Server:set_owner(entity, owner) end

---Gives the key under which clients adopt an entity of their own.
---@param entity quoin.Entity
---@param key integer
function Server:set_key(entity, key) end

---Declares what is predicted and interpolated. Its clients make the same declaration.
---@param declaration quoin.Declaration
function Server:declare(declaration) end

---Gives each peer's next input to its entities, and runs the shared set once.
function Server:simulate() end

---Calls a function while the interpolated values are as a peer saw them.
---@param viewer quoin.Peer|quoin.Entity|nil An entity stands for its owner
---@param look function
---@return any ... What that returns
function Server:as_seen(viewer, look) end

---Ends its peers and transports too.
function Server:close() end

---@class quoin.Peer
local Peer = {}

---@param now number Seconds
---@return string[] datagrams
function Peer:write(now) end

---@return quoin.RealtimeStats
function Peer:realtime() end

---Raises an error for a datagram that is refused.
---@param now number Seconds
---@param datagram string
function Peer:read(now, datagram) end

---@param name string
---@param value? quoin.Value
---@param options? quoin.SendOptions
function Peer:send(name, value, options) end

---@return string? name Nil if no message is waiting
---@return table value
function Peer:receive() end

---Hands back the next reliable message that was given up.
---@return string? name Nil if there is none
---@return table value
function Peer:undelivered() end

---Ends the connection, and gives up the reliable messages that are not confirmed.
function Peer:give_up() end

---@return quoin.NetStats
function Peer:stats() end

---The number that stands for the peer in `NetOwner` and `NetVisibility`.
---@return integer
function Peer:id() end

---Gives the peer an id of the game's choice, before its id is first used.
---@param id integer
function Peer:set_id(id) end

---Hides the entity and its descendants from this peer.
---@param entity quoin.Entity
function Peer:hide(entity) end

---Whatever its group.
---@param entity quoin.Entity
function Peer:show(entity) end

---Undoes `hide` and `show`.
---@param entity quoin.Entity
function Peer:by_group(entity) end

---@param group integer
---@param member boolean
function Peer:set_membership(group, member) end

---@param entity quoin.Entity
---@param priority number
function Peer:set_priority(entity, priority) end

---What the client knows the entity by, for `client:entity`.
---@param entity quoin.Entity?
---@return quoin.Entity?
function Peer:remote(entity) end

---The entity for what `client:remote` gives.
---@param remote quoin.Entity?
---@return quoin.Entity?
function Peer:entity(remote) end

---Says that the world reflects the client's inputs up to this one.
---@param input integer
function Peer:set_input(input) end

---@param name string
---@return integer
function Peer:component_bytes(name) end

---A transport's peer is disconnected.
function Peer:close() end

---@class quoin.Client
local Client = {}

---@param now number Seconds
---@return string[] datagrams
function Client:write(now) end

---Raises an error for a datagram that is refused.
---@param now number Seconds
---@param datagram string
function Client:read(now, datagram) end

---@param name string
---@param value? quoin.Value
---@param options? quoin.SendOptions
function Client:send(name, value, options) end

---@return string? name Nil if no message is waiting
---@return table value
function Client:receive() end

---Hands back the next reliable message that was given up.
---@return string? name Nil if there is none
---@return table value
function Client:undelivered() end

---Ends the connection, and gives up the reliable messages that are not confirmed.
function Client:give_up() end

---@return quoin.NetStats
function Client:stats() end

---@param name string
---@return integer
function Client:component_bytes(name) end

---@param options quoin.ConnectOptions
---@return quoin.Transport
function Client:connect(options) end

function Client:reconnect() end

---This world's copy of the server's entity.
---@param remote quoin.Entity?
---@return quoin.Entity?
function Client:entity(remote) end

---@param entity quoin.Entity?
---@return quoin.Entity?
function Client:remote(entity) end

---Puts the predicted entities back to the server's values.
---@return integer tick
---@return integer input The last that the server had applied; replay those after it
function Client:rewind() end

---Declares what is predicted and interpolated, as its server does.
---@param declaration quoin.Declaration
function Client:declare(declaration) end

---Once a frame: predicts the ticks that are due, and leaves the values to draw in the world.
---@param now number Seconds
---@param name? string Of the input
---@param value? any
function Client:advance(now, name, value) end

---@return quoin.RealtimeStats
function Client:realtime() end

---Offers an entity for adoption by the server's entity of that key.
---@param key integer
---@param entity quoin.Entity
---@param options? quoin.OfferOptions
---@return quoin.Entity entity The one to go on with
function Client:offer(key, entity, options) end

---The server's values on either side of a tick.
---@param entity quoin.Entity
---@param name string
---@param tick number
---@return table? from Nil if no value is kept
---@return table to
---@return number fraction
---@return integer from_tick
---@return integer to_tick
function Client:bracket(entity, name, tick) end

---Leaves its entities in the world.
function Client:close() end

---@class quoin.Transport
local Transport = {}

---Reads what has arrived, and lists who joined and left.
---@param now number Seconds
---@return quoin.TransportEvent[]
function Transport:receive(now) end

---Writes every peer, or the client, and sends that.
---@param now number Seconds
function Transport:send(now) end

---@return integer
function Transport:port() end

---Who is behind one of a listener's peers.
---@param peer quoin.Peer
---@return string? user
---@return string? address
function Transport:caller(peer) end

---Disconnects a peer for good. Its client hears the reason.
---@param peer quoin.Peer
---@param reason? string
function Transport:dismiss(peer, reason) end

---Ends a client's link for good, or dismisses all of a listener's peers.
---@param reason? string
function Transport:leave(reason) end

---@return quoin.TransportStats
function Transport:stats() end

function Transport:close() end

---@class quoin.Lossy
local Lossy = {}

---@param options? quoin.LossyOptions
function Lossy:set(options) end

---@param now number Seconds
---@param datagram string
function Lossy:send(now, datagram) end

---@param now number Seconds
---@return string[] datagrams
function Lossy:receive(now) end

---@return quoin.LossyStats
function Lossy:stats() end

function Lossy:close() end

---@class quoin.Scene
local Scene = {}

---@param path string Keys from the top, or a key that only one entity has
---@return quoin.Entity?
function Scene:find(path) end

---Applies what the files have changed, and leaves what the game did.
---@param options? quoin.ReloadFileOptions
---@return quoin.SceneChange[] changes Nil if the reload was queued
function Scene:reload(options) end

---@param text string
---@param options? quoin.ReloadTextOptions
---@return quoin.SceneChange[] changes Nil if the reload was queued
function Scene:reload_text(text, options) end

---Despawns exactly the scene's entities.
function Scene:unload() end

---@return quoin.SceneInfo
function Scene:info() end

---Writes what differs between the world and the scene's files into their own text.
---@param options? quoin.WriteBackOptions
function Scene:save(options) end

---Lists what `save` would write.
---@param options? quoin.WriteBackOptions
---@return quoin.SceneChange[]
function Scene:changes(options) end

---Shows each file that `save` would change, and writes nothing.
---@param options? quoin.WriteBackOptions
---@return quoin.FileEdit[]
function Scene:preview(options) end

---Has the next `save` add the entity to the file, with all that is below it.
---@param entity quoin.Entity
function Scene:adopt(entity) end

---Gives the entity what the files say of one component or relation, or of all.
---@param entity quoin.Entity
---@param component? string
function Scene:revert(entity, component) end

---@class quoin.Prefab
local Prefab = {}

---@param components? table<string, quoin.Value> Fields that override the root's
---@return quoin.Entity root
function Prefab:spawn(components) end

---@param options? quoin.ReloadFileOptions
function Prefab:reload(options) end

---@param text string
---@param options? quoin.ReloadTextOptions
function Prefab:reload_text(text, options) end

---Frees a live prefab's record, and leaves its instances as plain entities.
function Prefab:unload() end

function Prefab:close() end

---@class quoin.Watcher
local Watcher = {}

---Also watches a file that is no scene of the world.
---@param path string
function Watcher:add(path) end

---@param now number Seconds on any steady clock
---@return string[] paths Of the scenes that were reloaded, and of the added files that changed
function Watcher:poll(now) end

function Watcher:close() end

return quoin

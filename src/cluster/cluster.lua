---@meta
-- The global `cluster`, which the scripts of `quoin-cluster run` have beside `world`.

---@class quoin.RankStats
---@field entities integer Its own, now.
---@field ghosts integer Its copies of other ranks' entities, now.
---@field migrated integer Entities that it has handed over.
---@field bytes_sent integer
---@field exchanges integer Times that the borders were brought up to date.
---@field balances integer Times that the regions were laid out.
---@field exchange_seconds number
---@field waiting_seconds number

cluster = {}

---This rank, from 0.
---@return integer
function cluster.rank() end

---How many ranks there are.
---@return integer
function cluster.size() end

---What stands for an entity on every rank and in every run.
---@param entity integer
---@return integer
function cluster.key(entity) end

---Has ghosts carry a component that no query reads of other entities.
---@param name string
function cluster.share(name) end

---Applies the changes that wait, and brings the ghosts up to date.
function cluster.sync() end

---A hash of all entities and resources, which does not depend on the number of ranks.
---@return integer
function cluster.hash() end

---Has all ranks write one snapshot.
---@param path string
function cluster.save(path) end

---Replaces all entities and resources by those of such a snapshot.
---@param path string
function cluster.load(path) end

---Each rank's figures.
---@return quoin.RankStats[]
function cluster.stats() end

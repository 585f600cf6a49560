std = "lua54"
max_line_length = 100
exclude_files = {"build", "node_modules"}

-- Annotations declare functions without bodies.
files["src/lua/quoin.lua"] = {ignore = {"212", "241"}}
files["src/cluster/cluster.lua"] = {globals = {"cluster"}, ignore = {"212"}}
files["tests/mpi"] = {read_globals = {"world"}}
files["examples"] = {read_globals = {"world"}}

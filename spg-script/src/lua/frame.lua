-- One call of a script: what it is handed, and what is kept from call to call.
local host = ...
local clear, finish, stamp_of = host.clear, host.finish, host.stamp
local place_of, signature = host.place, host.signature
local error, setmetatable, type = error, setmetatable, type
local pack, unpack = table.pack, table.unpack
local rtx = rtx

local calls = 0

-- `static` knows a function by its place in the script, so an inline closure is the same in every frame. Each use
-- within a call has an entry of its own, so one function can be cached for several sets of arguments.
local caches = {}
local cache_of = setmetatable({}, { __mode = "k" })

---@param compute function
---@param ... any
---@return any ...
local function static(compute, ...)
    if type(compute) ~= "function" then
        error("static: expected a function, but got " .. type(compute) .. "; write `static(f, x)`, not `static(f(x))`", 0)
    end
    local cache = cache_of[compute]
    if not cache then
        local place = place_of(compute)
        cache = caches[place] or {}
        caches[place], cache_of[compute] = cache, cache
    end
    local use = cache.call == calls and cache.uses + 1 or 1
    cache.call, cache.uses = calls, use

    local key, entry = signature(...), cache[use]
    if not entry or entry.key ~= key then
        entry, cache[use] = nil, nil
        for earlier = 1, use < 16 and use - 1 or 16 do
            local other = cache[earlier]
            if other and other.key == key and other.compute == compute then entry = other end
        end
        entry = entry or { key = key, compute = compute, results = pack(compute(...)) }
        cache[use] = entry
    end
    return unpack(entry.results, 1, entry.results.n)
end
cuda.static, slang.static = static, static

-- Their entries learn their names and their order as they are assigned.
local outputs = setmetatable({}, { __metatable = "outputs", __newindex = host.assign_output })
local memory = setmetatable({}, { __metatable = "memory", __newindex = host.assign_memory })
local node = { memory = memory }
self = node

local missing = {}
local absent = { __metatable = "inputs", __index = function(_, name) missing[name] = true end }
local entry_point, is_stateful, wants_values, inputs, values, stamp

local frame = { missing = missing }

---@param launch_function function
---@param takes_values boolean
function frame.start(launch_function, takes_values)
    entry_point, wants_values, is_stateful = launch_function, takes_values, node.stateful
end

---@return table inputs, table values
function frame.new_inputs()
    local all_values = {}
    clear(missing)
    inputs, values = setmetatable({}, absent), wants_values and all_values or nil
    return inputs, all_values
end

---@param frame_id integer
---@param has_new_inputs boolean
---@return userdata call, boolean inputs_are_intact
function frame.run(frame_id, has_new_inputs)
    if has_new_inputs then stamp = stamp_of(inputs, values) end
    clear(outputs, memory)
    calls = calls + 1
    rtx.frameId = frame_id
    node.memory = memory
    node.stateful = is_stateful
    return finish(entry_point(inputs, outputs, values), outputs, node.memory, node.stateful),
        stamp_of(inputs, values) == stamp
end

return frame

-- One call of a script: what it is handed, and what is kept from call to call.
local host = ...
local assign, finish, stamp_of = host.assign, host.finish, host.stamp
local place_of, signature = host.place, host.signature
local error, next, rawset, setmetatable, type = error, next, rawset, setmetatable, type
local pack, unpack = table.pack, table.unpack
local globals, rtx = _ENV, rtx

local calls, assignments = 0, 0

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

---A table whose entries learn their name and their order.
---@param is_memory boolean
---@return table
local function ports(is_memory)
    return setmetatable({}, {
        __metatable = is_memory and "memory" or "outputs",
        __newindex = function(list, name, resource)
            assignments = assignments + 1
            rawset(list, name, assign(is_memory, name, resource, assignments))
        end,
    })
end

local outputs, memory = ports(false), ports(true)
local node = { memory = memory }
globals.self = node

local missing = {}
local absent = { __metatable = "inputs", __index = function(_, name) missing[name] = true end }
local entry_point, is_stateful, inputs, values, stamp

local frame = { missing = missing }

---@param launch_function function
function frame.start(launch_function)
    entry_point, is_stateful = launch_function, node.stateful
end

---@return table inputs, table values
function frame.new_inputs()
    for name in next, missing do missing[name] = nil end
    inputs, values = setmetatable({}, absent), {}
    return inputs, values
end

---@param frame_id integer
---@param has_new_inputs boolean
---@param wants_values boolean
---@return userdata call, boolean inputs_are_intact
function frame.run(frame_id, has_new_inputs, wants_values)
    local third = wants_values and values or nil
    if has_new_inputs then stamp = stamp_of(inputs, third) end
    calls, assignments = calls + 1, 0
    for name in next, outputs do outputs[name] = nil end
    for name in next, memory do memory[name] = nil end
    rtx.frameId, globals.self, node.memory, node.stateful = frame_id, node, memory, is_stateful

    local launch = entry_point(inputs, outputs, third)
    return finish(launch, outputs, node.memory, node.stateful), stamp_of(inputs, third) == stamp
end

return frame

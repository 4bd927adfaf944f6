-- The `rtx` table: the frame's number, and the scene as read-only tables.
local host = ...
local error, next, setmetatable, tostring, type = error, next, setmetatable, tostring, type
local ceil, sqrt = math.ceil, math.sqrt

LOCAL_MATRIX, WORLD_MATRIX = "local_matrix", "world_matrix"

local prims = setmetatable({}, { __mode = "v" })
local prim_at

---@param paths string[]?
---@return table[]
local function prims_at(paths)
    local list = {}
    for index = 1, type(paths) == "table" and #paths or 0 do list[index] = prim_at(paths[index]) end
    return list
end

-- What a RenderProduct answers besides its attributes.
local product_fields = {}

---@param path string
---@return table[]
function product_fields.cameras(path) return prims_at(host.attribute(path, "camera")) end

---@param path string
---@return table[]
function product_fields.render_vars(path) return prims_at(host.attribute(path, "orderedVars")) end

---One tile for each camera, in the smallest grid that is about square.
---@param path string
---@return table
function product_fields.tiling(path)
    local cameras, size = #product_fields.cameras(path), host.attribute(path, "resolution") or { 0, 0 }
    local count = cameras > 1 and cameras or 1
    local across = ceil(sqrt(count))
    local down = ceil(count / across)
    return { count = count, count_x = across, count_y = down, width = size[1] // across, height = size[2] // down }
end

---@param path string
---@return table
local function attributes(path)
    local all, names = {}, host.attribute_names(path) or {}
    for index = 1, #names do all[names[index]] = host.attribute(path, names[index]) end
    return all
end

---The one table of a prim, which reads the current frame each time.
---@param path string
---@return table
function prim_at(path)
    local prim = prims[path] or setmetatable({}, {
        __metatable = "prim",
        __index = function(_, name)
            if name == "path" then return path end
            if type(name) ~= "string" then return nil end
            if product_fields[name] and (path == host.product or host.attribute(path, "orderedVars")) then
                return product_fields[name](path)
            end
            return host.attribute(path, name)
        end,
        __newindex = function(_, name)
            error("prim " .. path .. " is read-only; keep `" .. tostring(name) .. "` in a local variable", 0)
        end,
        __pairs = function() return next, attributes(path) end,
        __tostring = function() return path end,
    })
    prims[path] = prim
    return prim
end

local stage = {}

---@param base string|table
---@param relative? string
---@return table?
function stage.prim(base, relative)
    local path = host.find_prim(type(base) == "table" and base.path or base, relative)
    return path and prim_at(path)
end

---@param paths string|(string|table)[]
---@param names? string|string[]
---@return table<string, table>
function stage.query_attributes(paths, names)
    if type(paths) ~= "table" or paths.path then paths = { paths } end
    if type(names) == "string" then names = { names } end
    local found = {}
    for index = 1, #paths do
        local path = type(paths[index]) == "table" and paths[index].path or paths[index]
        if host.attribute_names(path) then
            local entry = names and {} or attributes(path)
            for position = 1, names and #names or 0 do entry[names[position]] = host.attribute(path, names[position]) end
            found[path] = entry
        end
    end
    return found
end

rtx = { frameId = 0, stage = stage, product = host.product and prim_at(host.product) }

-- Takes away what a script may not have, and bounds the library functions that could loop without running an
-- instruction.
local host = ...
local work, log, by_count = host.work, host.log, host.by_count
local error, getmetatable, rawget, select, tostring, type = error, getmetatable, rawget, select, tostring, type
local collect, set_metatable, rep = collectgarbage, setmetatable, string.rep
local concat, move, sort = table.concat, table.move, table.sort
local logarithm, tointeger, tonumber = math.log, math.tointeger, tonumber

---@param name string
---@param value any
---@return integer
local function integer(name, value)
    return tointeger(tonumber(value) or false)
        or error("bad argument to '" .. name .. "' (integer expected, got " .. type(value) .. ")", 0)
end

---Counts the work on the entries `first` to `last`, which metamethods can make much dearer.
---@param list table
---@param first integer
---@param last integer
local function work_on(list, first, last)
    work((last + 1.0 - first) * (getmetatable(list) == nil and 0.25 or 64))
end

---@param list table
---@param first integer
---@param last integer
---@param to integer
---@param target? table
---@return table
local function counted_move(list, first, last, to, target)
    first, last = integer("move", first), integer("move", last)
    work_on(getmetatable(list) == nil and target or list, first, last)
    return move(list, first, last, to, target)
end
table.move = counted_move

---@param list table
---@param separator? string
---@param first? integer
---@param last? integer
---@return string
function table.concat(list, separator, first, last)
    first, last = integer("concat", first or 1), integer("concat", last or #list)
    work_on(list, first, last)
    return concat(list, separator, first, last)
end

---@param list table
---@param position integer
---@param ... any
local function insert_at(list, position, ...)
    if select("#", ...) ~= 1 then error("wrong number of arguments to 'insert'", 0) end
    local length = integer("insert", #list)
    position = integer("insert", position)
    if position < 1 or position - 1 > length then error("bad argument #2 to 'insert' (position out of bounds)", 0) end
    counted_move(list, position, length, position + 1)
    list[position] = ...
end

---@param list table
---@param position? integer
---@return any
local function remove_at(list, position)
    local length = integer("remove", #list)
    position = integer("remove", position or length)
    if position ~= length and (position < 1 or position - 1 > length) then
        error("bad argument #2 to 'remove' (position out of bounds)", 0)
    end
    local removed = list[position]
    if position < length then counted_move(list, position + 1, length, position) end
    list[position < length and length or position] = nil
    return removed
end

-- At a list's end the originals take one step, and cost the script no instructions.
table.insert = by_count(2, table.insert, insert_at)
table.remove = by_count(1, table.remove, remove_at)

---@param list table
---@param before? fun(a: any, b: any): boolean
function table.sort(list, before)
    local length = integer("sort", #list)
    local plain = counted_move(list, 1, length, 1, {})
    if before == nil and type(plain[1]) == "number" then
        work(length * logarithm(length, 2) / 2)
        sort(plain)
    elseif before == nil then
        sort(plain, function(a, b) return a < b end)
    else
        sort(plain, function(a, b) return before(a, b) end)
    end
    move(plain, 1, length, 1, list)
end

---@param text string
---@param count integer
---@param separator? string
---@return string
function string.rep(text, count, separator)
    if text == "" and (separator or "") == "" then return "" end
    local bytes = (#tostring(text) + #tostring(separator or "")) * (integer("rep", count) + 0.0)
    host.reserve(bytes)
    return rep(text, count, separator)
end

---Wraps a function that may read every byte of any number of arguments, which can all be one long string.
---@param original function
---@return function
local function counting_text(original)
    return function(...)
        local arguments = { ... }
        for index = 1, select("#", ...) do
            if type(arguments[index]) == "string" then work(#arguments[index] / 64) end
        end
        return original(...)
    end
end

for library, names in pairs({ [math] = { "max", "min" }, [string] = { "char", "format", "pack" } }) do
    for _, name in ipairs(names) do library[name] = by_count(2, library[name], counting_text(library[name])) end
end

---Lua counts no instructions in a finaliser, so there may be none.
---@param object table
---@param metatable table?
---@return table
function setmetatable(object, metatable)
    if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
        error("the sandbox has no finalisers; remove `__gc` from the metatable", 0)
    end
    return set_metatable(object, metatable)
end

---@param option? string
---@return any
function collectgarbage(option)
    if option == "count" or option == "isrunning" then return collect(option) end
    if option == nil or option == "collect" or option == "step" then
        work(collect("count") * 16)
        collect()
    end
    return option == "step" or 0
end

---@param is_warning boolean
---@return fun(...: any)
local function logger(is_warning)
    return function(...)
        local parts = { ... }
        for index = 1, select("#", ...) do parts[index] = tostring(parts[index]) end
        log(is_warning, concat(parts, "\t"))
    end
end
print, info, warning = logger(false), logger(false), logger(true)
warn = warning

getmetatable("").__metatable = "string"
string.dump, string.find, string.gmatch, string.gsub, string.match = nil, nil, nil, nil, nil
dofile, load, loadfile, pcall, require, xpcall = nil, nil, nil, nil, nil, nil

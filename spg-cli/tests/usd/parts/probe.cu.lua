local LONGEST_LIST = 64

---A value as JSON, in the form that record.py gives it.
local function json(value)
    local parts = {}
    if type(value) == "table" then
        if #value > LONGEST_LIST then parts[1] = #value end
        for index = math.max(1, #value - LONGEST_LIST + 1), #value do parts[#parts + 1] = json(value[index]) end
        return "[" .. table.concat(parts, ",") .. "]"
    elseif type(value) == "string" then
        for index = 1, #value do
            local byte = value:byte(index)
            local is_plain = byte >= 32 and byte ~= 34 and byte ~= 92 and byte ~= 127
            parts[index] = is_plain and string.char(byte) or string.format("\\u%04x", byte)
        end
        return '"' .. table.concat(parts) .. '"'
    elseif value ~= value then
        return '"nan"'
    elseif value == math.huge or value == -math.huge then
        return '"' .. value .. '"'
    end
    return type(value) == "number" and math.type(value) == "float" and string.format("%.17e", value) or tostring(value)
end

---Prints all that can be read of the prims whose paths name the parameters of `questions`.
function probe(inputs, outputs)
    for _, path in ipairs(inputs.questions.paramNames) do
        local prim = rtx.stage.prim(path)
        for name, value in pairs(prim or {}) do print(json({ path, name, value })) end
        for _, name in ipairs({ "path", LOCAL_MATRIX, WORLD_MATRIX }) do
            if prim and prim[name] then print(json({ path, name, prim[name] })) end
        end
    end
    outputs.done = cuda.empty({ 1 }, cuda.float)
    return cuda.kernel({ args = { cuda.array(outputs.done) }, block = { 1 }, grid = { 1 } })
end

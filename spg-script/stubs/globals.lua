---@meta

---The node itself.
---@class Self
---@field memory table<string, Resource> Private state: zeroed when made, kept while its description stays the same.
---@field stateful boolean? Whether every output keeps its contents between frames.
self = {}

---A read-only table of a prim's attributes in the current frame.
---@class Prim
---@field path string
---@field local_matrix number[]? 16 numbers, with the translation at 13 to 15.
---@field world_matrix number[]?
---@field [string] any

---@class Product: Prim
---@field resolution integer[] Width first.
---@field cameras Prim[]
---@field render_vars Prim[]
---@field tiling {count_x: integer, count_y: integer, count: integer, width: integer, height: integer}

---@class Rtx
---@field frameId integer Counts from 0.
---@field product Product? The RenderProduct that the node sits under.
rtx = {}

rtx.stage = {}

---The prim at a path, or nil.
---@param base string|Prim
---@param relative? string
---@return Prim?
function rtx.stage.prim(base, relative) end

---The named attributes, or all, of each prim that exists, by its path.
---@param paths string|string[]
---@param names? string|string[]
---@return table<string, table<string, any>>
function rtx.stage.query_attributes(paths, names) end

---For `query_attributes`: a prim's transform relative to its parent.
LOCAL_MATRIX = "local_matrix"

---For `query_attributes`: a prim's transform in the world.
WORLD_MATRIX = "world_matrix"

---Logs a line.
---@param ... any
function info(...) end

---Logs a warning.
---@param ... any
function warning(...) end

---@meta
-- What `cuda` and `slang` share.

---An element type. It compares with `==`. Calling it makes a value from a number, components (a matrix's row by
---row), a list of them or a value input; in a Slang block, a `Layout` may follow. `uint64` of a buffer is its address.
---@class Dtype
---@field name string
---@field bits integer Of one component.
---@field lanes integer The number of components.
---@field code integer As in DLPack: 0 signed, 1 unsigned, 2 float, 4 bfloat16, 6 bool.
---@overload fun(buffer: Resource): Binding
---@overload fun(...: number|boolean|number[]|ValueInput|Constant|Layout): Constant

---What a dtype's constructor gives.
---@class Constant
---@field value any A number or a boolean, or a list of them.
---@field dtype Dtype

---A texture or a buffer.
---@class Resource
---@field shape integer[] For a texture `{w}`, `{h, w}` or `{h, w, d}`; with layers `{layers, w}` or `{h, w, layers}`.
---@field rank integer
---@field dtype Dtype
---@field bufferType "TEXTURE"|"BUFFER"
---@field isOutput boolean
---@field isValid true

---An upload, or a buffer that is bound as it is.
---@class Array: Resource

---@class ValueInput
---@field value any A number, a boolean, a string, or a flat list for vectors, matrices and arrays.
---@field sourceShape integer[]? The length of an array.

---@class Composite
---@field isComposite true
---@field tensors table<string, Resource>
---@field params table<string, ValueInput>
---@field channelNames string[]
---@field paramNames string[]
---@field status string
---@field name string
---@field doc string

---Where a value lies in a Slang block. The shader's layout wins.
---@alias Layout integer|{offset: integer?, strides: integer[]?, order: MatrixOrder?, stride: integer?}
---@alias MatrixOrder "row_major"|"column_major"

---@class SamplerSettings
---@field filter? "point"|"linear"
---@field address? "clamp"|"border"|"wrap"|"mirror"
---@field normalizedCoords? boolean

---An input of any kind.
---@class Input: Resource, ValueInput, Composite

---@class Binding
---@class Launch
---@field isValid true

---A struct by its members' names or in their order, or an array. Its numbers take the kernel's types, if they fit.
---@alias Parts table<string, Part>|Part[]
---@alias Part number|boolean|string|ValueInput|Constant|Array|Binding|Parts
---@alias Mark "stateful"|"layered"

---@alias Inputs table<string, Input>
---@alias Outputs table<string, Resource>

---@class Common
---@field stateful "stateful" After a dtype in `image` or `empty`: the output keeps its contents between frames.
---@field layered "layered" After a dtype in `image`: the texture has layers.
---@field bool Dtype
---@field bool2 Dtype
---@field bool3 Dtype
---@field bool4 Dtype
---@field char Dtype
---@field char2 Dtype
---@field char3 Dtype
---@field char4 Dtype
---@field uchar Dtype
---@field uchar2 Dtype
---@field uchar3 Dtype
---@field uchar4 Dtype
---@field short Dtype
---@field short2 Dtype
---@field short3 Dtype
---@field short4 Dtype
---@field ushort Dtype
---@field ushort2 Dtype
---@field ushort3 Dtype
---@field ushort4 Dtype
---@field int Dtype
---@field int2 Dtype
---@field int3 Dtype
---@field int4 Dtype
---@field uint Dtype
---@field uint2 Dtype
---@field uint3 Dtype
---@field uint4 Dtype
---@field half Dtype
---@field half2 Dtype
---@field half3 Dtype
---@field half4 Dtype
---@field float Dtype
---@field float2 Dtype
---@field float3 Dtype
---@field float4 Dtype
---@field double Dtype
---@field double2 Dtype
---@field double3 Dtype
---@field double4 Dtype
---@field int64 Dtype
---@field uint64 Dtype
---@field bfloat16 Dtype
---@field bfloat162 Dtype
---@field float2x2 Dtype
---@field float3x3 Dtype
---@field float4x4 Dtype
---@field double2x2 Dtype
---@field double3x3 Dtype
---@field double4x4 Dtype
---@field quath Dtype
---@field quatf Dtype
---@field quatd Dtype
local common = {}

---Describes a texture of 1 to 3 dimensions.
---@param width number
---@param height number
---@param dtype Dtype
---@param ... Mark
---@return Resource
---@overload fun(shape: number[], dtype: Dtype, ...: Mark): Resource
function common.image(width, height, dtype, ...) end

---Describes a buffer of up to 8 dimensions.
---@param shape number[]
---@param dtype Dtype
---@param stateful? "stateful"
---@return Resource
function common.empty(shape, dtype, stateful) end

---Binds a buffer, or uploads a list or a value input. A kernel's writes to an upload do not last.
---@param source Resource|ValueInput|Parts
---@param dtype? Dtype Without one, a list holds the elements that the kernel declares.
---@param layout? Layout
---@return Array
function common.array(source, dtype, layout) end

---Uploads zeros.
---@param shape number[]
---@param dtype Dtype
---@return Array
function common.zeros(shape, dtype) end

---Uploads ones.
---@param shape number[]
---@param dtype Dtype
---@return Array
function common.ones(shape, dtype) end

---Uploads one value many times.
---@param shape number[]
---@param value number|boolean|number[]|ValueInput
---@param dtype Dtype
---@return Array
function common.full(shape, value, dtype) end

---The result of `compute(...)`, computed again only when an argument changes.
---@generic T
---@param compute fun(...): T
---@param ... any
---@return T
function common.static(compute, ...) end

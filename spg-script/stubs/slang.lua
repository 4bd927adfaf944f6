---@meta

---Binds a resource to a declaration of the same name. The `RW` ones take inputs only where the shader never writes.
---@alias Binder fun(resource: Resource|ValueInput|Parts): Binding

---@class ParameterBlock: Binding
---@class Group

---@class Slang: Common
---@field row_major MatrixOrder
---@field column_major MatrixOrder
---@field Texture1D Binder
---@field RWTexture1D Binder
---@field Texture2D Binder
---@field RWTexture2D Binder
---@field Texture3D Binder
---@field RWTexture3D Binder
---@field Texture1DArray Binder
---@field RWTexture1DArray Binder
---@field Texture2DArray Binder
---@field RWTexture2DArray Binder
---@field StructuredBuffer Binder
---@field RWStructuredBuffer Binder
---@field ByteAddressBuffer Binder
---@field RWByteAddressBuffer Binder
---@field Buffer Binder
---@field RWBuffer Binder
slang = {}

---@class SlangLaunch
---@field [integer] Group Instead of `bind`.
---@field bind? Binding[] Matched in order within each kind of descriptor.
---@field grid? number[] By default it covers the first output.
---@field numthreads? number[] The shader's own `[numthreads]` wins.
---@field stage? "compute"
---@field constants? table<string, Part> Values for specialization constants.

---What the launch function returns.
---@param launch SlangLaunch
---@return Launch
function slang.compute(launch) end

---The same as `slang.compute`.
---@param launch SlangLaunch
---@return Launch
function slang.dispatch(launch) end

---Fills a `ParameterBlock`, a `ConstantBuffer` or the loose uniforms, in the order of their fields.
---@param ... Constant|Array|Parts
---@return ParameterBlock
function slang.ParameterBlock(...) end

---The bindings of one descriptor set, which take its slots from 0.
---@param bindings Binding[]
---@param space? integer
---@return Group
function slang.bind(bindings, space) end

---For a `SamplerState`. By default it samples by point, clamped, at coordinates from 0 to 1.
---@param settings? SamplerSettings
---@return Binding
function slang.SamplerState(settings) end

---@class RayQueryLaunch
---@field bind? Binding[] Matched in order within each kind of descriptor.
---@field constants? table<string, Part> Values for specialization constants.

---Launches a ray-generation shader that uses `RayQuery`, once for each element of the first output.
---@param launch RayQueryLaunch
---@return Launch
function slang.rayQuery(launch) end

---@class TraceRaysLaunch: RayQueryLaunch
---@field miss? string[] The shader for each miss index.
---@field hit? { closesthit: string, anyhit?: string }[] One hit group.
---@field payloadSize? integer At least the bytes of the largest payload.
---@field attributeSize? integer At least 8.

---Launches a ray-generation shader that calls `TraceRay`, once for each element of the first output.
---@param launch TraceRaysLaunch
---@return Launch
function slang.traceRays(launch) end

---For a `RaytracingAccelerationStructure`.
---@param provider "scene"
---@param scene Resource `inputs.scene`
---@return Binding
function slang.binding(provider, scene) end

---@meta

---@class Cuda: Common
cuda = {}

---@class CudaLaunch
---@field args (Constant|Binding|Array|Parts)[] One for each of the kernel's parameters, in order.
---@field block? number[] By default from the inputs `blockDimX`, `blockDimY` and `blockDimZ`, or 16×16, or 256.
---@field grid? number[] By default it covers the first output.
---@field sharedMemSize? number Bytes of dynamic shared memory.
---@field constants? table<string, Part> Values for `__constant__` variables.

---What the launch function returns.
---@param launch CudaLaunch
---@return Launch
function cuda.kernel(launch) end

---For a `cudaTextureObject_t`. By default it samples by point, clamped, at coordinates counted in texels.
---@param resource Resource
---@param sampler? SamplerSettings
---@return Binding
function cuda.TextureObject(resource, sampler) end

---For a `cudaSurfaceObject_t`. Takes an output or memory.
---@param resource Resource
---@return Binding
function cuda.SurfaceObject(resource) end

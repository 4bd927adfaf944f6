//! What a device must have, and what it may have that a shader can ask for.

use ash::vk;
use spg_spirv::Capability;
use wgpu::Features;

use crate::base::{Error, ErrorKind, Result};

/// What the back end cannot do without. Every Vulkan 1.2 driver has these.
pub(crate) const REQUIRED: Features = Features::PASSTHROUGH_SHADERS
    .union(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
    .union(Features::IMMEDIATES)
    .union(Features::CLEAR_TEXTURE)
    .union(Features::UNRESTRICTED_BYTES_PER_ROW)
    .union(Features::ADDRESS_MODE_CLAMP_TO_BORDER);

pub(super) const TIMESTAMPS: Features = Features::TIMESTAMP_QUERY.union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);

/// What only some shaders and graphs need.
pub(crate) const OPTIONAL: Features = TIMESTAMPS
    .union(Features::FLOAT32_FILTERABLE)
    .union(Features::SHADER_F16)
    .union(Features::SHADER_F64)
    .union(Features::SHADER_I16)
    .union(Features::SHADER_INT64)
    .union(Features::SHADER_INT64_ATOMIC_ALL_OPS)
    .union(Features::SHADER_FLOAT32_ATOMIC)
    .union(Features::SUBGROUP);

/// A capability that SPIR-V can declare, and that only some devices have.
struct Optional {
    capability: Capability,
    /// What needs it, in a shader's terms.
    used_for: &'static str,
    /// Vulkan's name for it.
    feature: &'static str,
    /// The wgpu feature that turns it on, if there is one.
    switch: Option<Features>,
    supported: bool,
}

/// What shaders may use on one device.
pub(super) struct Capabilities {
    optional: Vec<Optional>,
    /// The features of a device that the caller opened. One of ours has everything that is supported.
    adopted: Option<Features>,
    pub(super) api_version: u32,
}

impl Capabilities {
    pub(super) fn query(instance: &ash::Instance, physical: vk::PhysicalDevice, adopted: Option<Features>) -> Self {
        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
        let mut extremes = vk::PhysicalDeviceShaderAtomicFloat2FeaturesEXT::default();
        let mut dot = vk::PhysicalDeviceShaderIntegerDotProductFeatures::default();
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12);
        features = features.push_next(&mut atomics).push_next(&mut extremes).push_next(&mut dot);
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        // SAFETY: the device belongs to the instance, and drivers skip structures that they do not know.
        unsafe {
            instance.get_physical_device_features2(physical, &mut features);
            instance.get_physical_device_properties2(physical, &mut properties);
        }
        let (core, api_version) = (features.features, properties.properties.api_version);
        let wave = |operations| u32::from(subgroups.supported_operations.contains(operations));

        use {Capability as C, Features as F, vk::SubgroupFeatureFlags as Wave};
        let (always, narrow) = (Some(F::empty()), Some(F::SHADER_F16 | F::SHADER_I16));
        #[rustfmt::skip]
        let table = [
            (C::Float16, "`half`", "shaderFloat16", Some(F::SHADER_F16), v12.shader_float16),
            (C::Float64, "`double`", "shaderFloat64", Some(F::SHADER_F64), core.shader_float64),
            (C::Int8, "8-bit integers", "shaderInt8", always, v12.shader_int8),
            (C::Int16, "16-bit integers", "shaderInt16", Some(F::SHADER_I16), core.shader_int16),
            (C::Int64, "64-bit integers", "shaderInt64", Some(F::SHADER_INT64), core.shader_int64),
            (C::StorageBuffer16BitAccess, "16-bit numbers in buffers", "storageBuffer16BitAccess", narrow, v11.storage_buffer16_bit_access),
            (C::UniformAndStorageBuffer16BitAccess, "16-bit numbers in buffers", "uniformAndStorageBuffer16BitAccess", narrow, v11.uniform_and_storage_buffer16_bit_access),
            (C::StorageBuffer8BitAccess, "8-bit integers in buffers", "storageBuffer8BitAccess", None, v12.storage_buffer8_bit_access),
            (C::UniformAndStorageBuffer8BitAccess, "8-bit integers in buffers", "uniformAndStorageBuffer8BitAccess", None, v12.uniform_and_storage_buffer8_bit_access),
            (C::Int64Atomics, "64-bit atomics", "shaderBufferInt64Atomics", Some(F::SHADER_INT64_ATOMIC_ALL_OPS), v12.shader_buffer_int64_atomics),
            (C::AtomicFloat32AddEXT, "atomic sums of `float`", "shaderBufferFloat32AtomicAdd", Some(F::SHADER_FLOAT32_ATOMIC), atomics.shader_buffer_float32_atomic_add),
            (C::AtomicFloat64AddEXT, "atomic sums of `double`", "shaderBufferFloat64AtomicAdd", None, atomics.shader_buffer_float64_atomic_add),
            (C::AtomicFloat16AddEXT, "atomic sums of `half`", "shaderBufferFloat16AtomicAdd", None, extremes.shader_buffer_float16_atomic_add),
            (C::AtomicFloat16MinMaxEXT, "atomic extremes of `half`", "shaderBufferFloat16AtomicMinMax", None, extremes.shader_buffer_float16_atomic_min_max),
            (C::AtomicFloat32MinMaxEXT, "atomic extremes of `float`", "shaderBufferFloat32AtomicMinMax", None, extremes.shader_buffer_float32_atomic_min_max),
            (C::AtomicFloat64MinMaxEXT, "atomic extremes of `double`", "shaderBufferFloat64AtomicMinMax", None, extremes.shader_buffer_float64_atomic_min_max),
            (C::ImageGatherExtended, "gathers with varying offsets", "shaderImageGatherExtended", None, core.shader_image_gather_extended),
            (C::VariablePointersStorageBuffer, "pointers into buffers", "variablePointersStorageBuffer", None, v11.variable_pointers_storage_buffer),
            (C::VariablePointers, "pointers", "variablePointers", None, v11.variable_pointers),
            (C::VulkanMemoryModel, "the Vulkan memory model", "vulkanMemoryModel", None, v12.vulkan_memory_model),
            (C::VulkanMemoryModelDeviceScope, "the Vulkan memory model", "vulkanMemoryModelDeviceScope", None, v12.vulkan_memory_model_device_scope),
            (C::DotProduct, "integer dot products", "shaderIntegerDotProduct", always, dot.shader_integer_dot_product),
            (C::DotProductInputAll, "integer dot products", "shaderIntegerDotProduct", always, dot.shader_integer_dot_product),
            (C::DotProductInput4x8Bit, "integer dot products", "shaderIntegerDotProduct", always, dot.shader_integer_dot_product),
            (C::DotProductInput4x8BitPacked, "integer dot products", "shaderIntegerDotProduct", always, dot.shader_integer_dot_product),
            (C::GroupNonUniform, "waves", "basic subgroup operations", always, wave(Wave::BASIC)),
            (C::GroupNonUniformVote, "wave votes", "subgroup votes", always, wave(Wave::VOTE)),
            (C::GroupNonUniformArithmetic, "wave arithmetic", "subgroup arithmetic", always, wave(Wave::ARITHMETIC)),
            (C::GroupNonUniformBallot, "wave ballots", "subgroup ballots", always, wave(Wave::BALLOT)),
            (C::GroupNonUniformShuffle, "wave shuffles", "subgroup shuffles", always, wave(Wave::SHUFFLE)),
            (C::GroupNonUniformShuffleRelative, "wave shuffles", "relative subgroup shuffles", always, wave(Wave::SHUFFLE_RELATIVE)),
            (C::GroupNonUniformClustered, "wave clusters", "clustered subgroup operations", always, wave(Wave::CLUSTERED)),
            (C::GroupNonUniformQuad, "quads", "subgroup quad operations", always, wave(Wave::QUAD)),
        ];
        let optional = table.map(|(capability, used_for, feature, switch, supported)| Optional {
            capability,
            used_for,
            feature,
            switch,
            supported: supported != vk::FALSE,
        });
        Self { optional: optional.into(), adopted, api_version }
    }

    pub(super) fn check(&self, capability: Capability) -> Result<()> {
        use Capability as C;
        let everywhere =
            [C::Shader, C::Matrix, C::Sampled1D, C::Image1D, C::ImageQuery, C::StorageImageExtendedFormats];
        if everywhere.contains(&capability) {
            return Ok(());
        }
        let refuse = |message: &str, help: &str| Err(Error::new(ErrorKind::Unsupported, message).with_help(help));
        if matches!(capability, C::ComputeDerivativeGroupQuadsKHR | C::ComputeDerivativeGroupLinearKHR) {
            return refuse("it takes derivatives, as `Sample` does", "textures have one level, so call `SampleLevel`");
        }
        let Some(Optional { used_for, feature, switch, supported, .. }) =
            self.optional.iter().find(|optional| optional.capability == capability)
        else {
            let message = format!("it needs the SPIR-V capability {capability:?}, which spg does not support");
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        let needs = format!("it uses {used_for}, which needs the Vulkan feature `{feature}`");
        match (supported, self.adopted, *switch) {
            (false, ..) => {
                refuse(&format!("{needs}, and this device lacks it"), "do without, or choose another device")
            }
            (true, Some(_), None) => refuse(&format!("{needs}, and wgpu cannot turn it on"), "let spg open the device"),
            (true, Some(enabled), Some(switch)) if !switch.is_empty() && !enabled.intersects(switch) => {
                refuse(&needs, &format!("open the wgpu device with {}", names(switch)))
            }
            _ => Ok(()),
        }
    }

    /// Checks that the driver reads this version of SPIR-V.
    pub(super) fn check_version(&self, (major, minor): (u8, u8)) -> Result<()> {
        let newest = if self.api_version >= vk::API_VERSION_1_3 { 6 } else { 5 };
        if major == 1 && minor <= newest {
            return Ok(());
        }
        let message = format!("it is SPIR-V {major}.{minor}, and the driver reads up to 1.{newest}");
        Err(Error::new(ErrorKind::Unsupported, message)
            .with_help(format!("update the driver, or compile with `-profile spirv_1_{newest}`")))
    }
}

pub(super) fn names(features: Features) -> String {
    features.iter_names().map(|(name, _)| format!("`Features::{name}`")).collect::<Vec<_>>().join(", ")
}

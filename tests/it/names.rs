//! Each awkward name leads to the kernel or parameter that has it.

use spg::Result;
use spg_tests::kernels::names::{_3d_größe_v2_slang as shader, awkward_cu as kernel};
use spg_tests::{cuda, vulkan};

/// Launches a kernel and gives the number that it wrote to the field `$out`.
macro_rules! result {
    ($device:ident, $out:ident: $ty:ty, $module:ident::$kernel:ident { $($field:ident: $value:expr),* }) => {{
        let mut out = $device().buffer::<$ty>(1)?;
        $device().run(|cx| cx.launch_over(1, $module::$kernel { $($field: $value,)* $out: out.buffer_mut() }))?;
        out.read()?[0]
    }};
}

#[test]
fn namespaces_are_named_only_where_they_must_be() -> Result<()> {
    assert_eq!(result!(cuda, out: i32, kernel::LeftMark {}), 1);
    assert_eq!(result!(cuda, out: i32, kernel::RightInnerMark {}), 2);
    assert_eq!(result!(cuda, out: i32, kernel::Nested {}), 3);
    assert_eq!(result!(vulkan, marks: i32, shader::LeftMark {}), 1);
    assert_eq!(result!(vulkan, marks: i32, shader::RightMark {}), 2);
    Ok(())
}

#[test]
fn template_instances_and_overloads_are_named_for_their_types() -> Result<()> {
    assert_eq!(result!(cuda, out: i32, kernel::ScaleInt3 { value: 5 }), 15);
    assert_eq!(result!(cuda, out: f32, kernel::ScaleFloatMinus2 { value: 1.5 }), -3.0);
    assert_eq!(result!(cuda, out: i32, kernel::StoreInt { value: 5 }), 5);
    assert_eq!(result!(cuda, out: i32, kernel::StoreFloat { value: 5.0 }), 50);
    Ok(())
}

#[test]
fn keywords_and_clashing_parameters_get_fields_of_their_own() -> Result<()> {
    let digits =
        result!(cuda, out: i32, kernel::Keywords { r#in: 1, r#type: 2, self_: 3, arg4: 9, n_2: 4, n: 5, größe: 6 });
    assert_eq!(digits, 654_321);
    Ok(())
}

#[test]
fn a_struct_gives_way_to_a_kernel_of_its_name() -> Result<()> {
    assert_eq!(result!(cuda, out: i32, kernel::Option { option: kernel::OptionStruct { some: 7 } }), 7);
    let (result, whole, real) =
        (shader::ResultStruct { ok: 1 }, shader::HolderInt { held: 2 }, shader::HolderFloat { held: 3.0 });
    assert_eq!(result!(vulkan, marks: i32, shader::Result { r#type: result, self_: whole, r#fn: real }), 321);
    Ok(())
}

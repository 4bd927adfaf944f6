//! Node functions as scenes use them: described by name, with values whose types are known only at run time.

use spg::Result;
use spg::prelude::*;
use spg::raw::{Described, Payload};
use spg_abi::{Number, Numbers, Value};

use super::nodes::*;
use super::wiring::Depth;

#[test]
fn a_signature_lists_the_ports() {
    let signature = AffineNode::<Cuda>::signature();
    assert_eq!((signature.name, signature.outputs), ("affine", &["output"][..]));
    assert_eq!(signature.inputs, ["input", "gain", "offset"]);
}

#[test]
fn a_scenes_values_convert_or_are_refused() -> Result<()> {
    let (mut graph, input) = graph_with_input(&spg_tests::cuda())?;
    let three = Numbers::collect("int".parse().unwrap(), false, [Number::Integer(3)]).unwrap();
    let gain = graph.add_value(Payload::Value(Value::Numbers(three)));
    let scaled = graph.add_described::<AffineNode<Cuda>>(vec![Some(input.raw()), Some(gain), None])[0];
    let output = graph.output(Port::<Image<Cuda>>::from_raw(scaled));
    assert_eq!(run_and_read(&mut graph, output)?, mapped(SIZE, 0.0, |x| 3.0 * x));
    graph.set_raw(gain, Payload::Value(Value::Token("lots".into())))?;
    assert_eq!(
        graph.run().unwrap_err().to_string(),
        "node `affine`: input `gain`: expected a `float`, but got the text `lots`"
    );
    Ok(())
}

#[test]
fn a_composite_has_the_names_that_scripts_use() -> Result<()> {
    let depth = Depth { raw_depth: spg_tests::cuda().image(SIZE)?, metres_per_unit: 1.0 };
    let Payload::Composite(named) = spg::PortType::to_payload(&depth)? else { panic!("not a composite") };
    assert_eq!((&*named.name, &*named.doc), ("Depth", "A depth image with its unit."));
    assert_eq!((&*named.channels[0].0, &*named.params[0].0), ("RawDepth", "metresPerUnit"));
    Ok(())
}

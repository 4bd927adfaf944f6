//! The nodes that Python and scenes know by name.

use spg::by_name::{NodeFunction, Payload};

/// Lists each node for both APIs, which it calls `A`.
macro_rules! on_both_apis {
    ($($node:ty,)*) => {
        [on_both_apis!(spg::Cuda => $($node,)*), on_both_apis!(spg::Vulkan => $($node,)*)].concat()
    };
    ($api:ty => $($node:ty,)*) => {{
        type A = $api;
        Vec::<NodeFunction>::from([$(NodeFunction::of::<$node>()),*])
    }};
}

/// Every node of Python's `spg.vision` and of the ids `spg:vision/NAME` in scenes, once for each API.
#[doc(hidden)]
#[rustfmt::skip]
pub fn catalogue() -> Vec<NodeFunction> {
    use crate::*;
    on_both_apis![
        // Pixels
        GrayNode<AnyImage<A>>,
        ReorderChannelsNode<AnyImage<A>>,
        ConvertNode<AnyImage<A>>,
        ToBufferNode<AnyImage<A>>,
        ToTextureNode<AnyImage<A>>,
        Nv12ToRgbNode<AnyImage<A>>,
        Nv21ToRgbNode<AnyImage<A>>,
        I420ToRgbNode<AnyImage<A>>,
        YuyvToRgbNode<AnyImage<A>>,
        UyvyToRgbNode<AnyImage<A>>,
        RgbToNv12Node<AnyImage<A>>,
        DemosaicNode<AnyImage<A>>,
        UnpackMipiNode<AnyImage<A>>,
        BlackLevelNode<AnyImage<A>>,
        WhiteBalanceNode<AnyImage<A>>,
        ColorMatrixNode<AnyImage<A>>,
        LinearToSrgbNode<AnyImage<A>>,
        SrgbToLinearNode<AnyImage<A>>,
        LookUpNode<AnyImage<A>>,
        HistogramNode<AnyImage<A>>,
        StatisticsNode<AnyImage<A>>,
        LetterboxNode<AnyBatch<A>>,

        // Geometry and filters
        ResizeNode<AnyImage<A>>,
        ResizeBoxesNode<AnyImage<A>>,
        CropNode<AnyImage<A>>,
        PadNode<AnyImage<A>>,
        FlipNode<AnyImage<A>>,
        TurnNode<AnyImage<A>>,
        RemapNode<AnyImage<A>, AnyImage<A>>,
        UndistortNode<AnyImage<A>>,
        RectifyNode<AnyImage<A>>,
        WarpAffineNode<AnyImage<A>>,
        WarpPerspectiveNode<AnyImage<A>>,
        GaussianNode<AnyImage<A>>,
        BoxBlurNode<AnyImage<A>>,
        ConvolveNode<AnyImage<A>>,
        SobelNode<AnyImage<A>>,
        SobelInt16Node<AnyImage<A>>,
        MedianNode<AnyImage<A>>,
        ErodeNode<AnyImage<A>>,
        DilateNode<AnyImage<A>>,

        // Points
        CropBoxNode<AnyPoints<A>>,
        VoxelDownsampleNode<AnyPoints<A>>,
        TransformPointsNode<AnyPoints<A>>,
        DeskewNode<AnyPoints<A>>,
        ConcatenateNode<AnyPoints<A>, AnyPoints<A>>,
        DepthToPointsNode<AnyImage<A>>,
        ProjectToCameraNode<AnyPoints<A>>,
        ProjectToRangeImageNode<AnyPoints<A>>,
        ProjectToGridNode<AnyPoints<A>>,
        GatherPointsNode<AnyPoints<A>>,
        DrawPointsNode<AnyImage<A>>,
        DepthCameraNode<A>,
        SpinningLidarNode<A>,
        ReduceNode<A, Payload>,
        ScanNode<A, Payload>,
        CompactNode<A, Payload, Payload>,
        SortNode<A, Payload>,
        SortPairsNode<A, Payload, Payload>,

    ]
}

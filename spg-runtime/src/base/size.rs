//! Sizes, whose sides have names.

/// The size of a 2D texture, a pitched view, or a launch over two axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size2D {
    /// Along x.
    pub width: usize,
    /// Along y.
    pub height: usize,
}

/// The size of a 3D texture, or of a launch over three axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size3D {
    /// Along x.
    pub width: usize,
    /// Along y.
    pub height: usize,
    /// Along z.
    pub depth: usize,
}

/// The size of a layered 1D texture. A launch over it has the layers along y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayeredSize1D {
    /// Along x.
    pub width: usize,
    /// The number of layers.
    pub layers: usize,
}

/// The size of a layered 2D texture. A launch over it has the layers along z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayeredSize2D {
    /// Along x.
    pub width: usize,
    /// Along y.
    pub height: usize,
    /// The number of layers.
    pub layers: usize,
}

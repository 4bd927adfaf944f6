//! The node attribute and the derives of spg.

//! Dtypes, kernel interfaces and the binding rules of spg.

//! Compiles and reflects CUDA and Slang kernels, and generates their launch structs.

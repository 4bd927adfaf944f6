// Arithmetic that a driver may neither regroup nor fuse, nor on CUDA approximate. slangc ignores `precise`.

T plus<T : IFloat>(T a, T b) {
    return spirv_asm { %exact:$$T = OpFAdd $a $b; OpDecorate %exact NoContraction; result:$$T = OpCopyObject %exact };
}

T minus<T : IFloat>(T a, T b) {
    return spirv_asm { %exact:$$T = OpFSub $a $b; OpDecorate %exact NoContraction; result:$$T = OpCopyObject %exact };
}

T times<T : IFloat>(T a, T b) {
    return spirv_asm { %exact:$$T = OpFMul $a $b; OpDecorate %exact NoContraction; result:$$T = OpCopyObject %exact };
}

T over<T : IFloat>(T a, T b) {
    return spirv_asm { %exact:$$T = OpFDiv $a $b; OpDecorate %exact NoContraction; result:$$T = OpCopyObject %exact };
}

extern "C" __global__ void probe(float* done) { *done = 1; }

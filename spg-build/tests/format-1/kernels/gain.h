#define STEPS 4
struct Gain { float factor; int offset; };

#define ECHOES 2

enum Surface { Road = 1, Wall = 4 };
struct Echo { float range; float2 angles; };

// The library uses this only in Slang.
struct Scan { bool isValid; Surface surface; float3 origin; Echo echoes[ECHOES]; bool isLast; int ring; };

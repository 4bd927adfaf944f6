// Read by both languages.
#define TILE 16
#define HALO (TILE / 4 - 1)
#define AREA ((TILE + 2 * HALO) * (TILE + 2 * HALO))
#define SQUARE(x) ((x) * (x))
#define CELLS SQUARE(TILE) // a comment (with an open bracket
#define MASK 0xFF00FF00u
#define LARGE (1ull << 40)
#define BELOW -3
#define THIRD (1.0f / 3.0f)
#define LONG_ONE \
    (HALO + \
     100)

static const float GAIN = THIRD * 6.0f;
static const bool IS_WIDE = TILE > 8;
enum { RED = 2, GREEN };

#if TILE > 64
#define STEPS 1
#else
#define STEPS 2
#endif
#define CHANGED 1
#undef CHANGED
#define CHANGED 2

namespace near { static const int REACH = 1; static const int ONLY = 9; }
namespace far { static const int REACH = 5; }
struct Limits { static const int MOST = 12; };

// None of these is a number.
#define OPEN {
#define CLOSE }
#define CALL SQUARE(
#define LABEL "text"
#define REAL float
#define PAIR 1, 2
#define UNKNOWN (missing + 1)
#define GONE 1
#undef GONE

#define LAST 7

// Words that hold unsigned integers, signed ones or floats.

enum Number : uint { Unsigned, Signed, Float }

static const uint SIGN = 0x80000000;
static const uint INFINITE = 0x7f800000;

bool isNan(uint word) {
    return (word & ~SIGN) > INFINITE;
}

/// An unsigned integer that sorts as the number does. Both zeros are equal, and NaN comes last.
uint rankOf(uint word, Number number) {
    if (number == Number.Unsigned) return word;
    if (number == Number.Signed) return word ^ SIGN;
    return isNan(word) ? ~0u : word > SIGN ? ~word : word | SIGN;
}

float floatOfRank(uint rank) {
    return asfloat(rank >= SIGN ? rank ^ SIGN : ~rank);
}

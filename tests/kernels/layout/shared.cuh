#pragma once

/// A point with a label right behind it, at byte 12.
struct Point {
    float3 position;
    unsigned label;  ///< What it belongs to.
};

enum class Shape : unsigned char { Round, Square = 7 };

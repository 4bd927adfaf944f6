// How floats become the integers of an image.

// Rounds half to even and saturates, as OpenCV does. NaN gives 0.
uint roundTo(float value, float most) {
    return uint(round(min(max(value, 0.0), most)));
}

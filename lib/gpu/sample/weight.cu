// In an object of its own, so that the call to it needs a device link.
__device__ float recipe_weight(float half) { return 2 * half; }

// The kernels of `accdoctor probe`. They use nothing that an old GPU or driver lacks, and every launch fills
// its blocks exactly.

// Four values a thread, to reach the memory's bandwidth.
extern "C" __global__ void saxpy(float a, const float4* x, float4* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 from = x[i];
  const float4 to = y[i];
  y[i] = {a * from.x + to.x, a * from.y + to.y, a * from.z + to.z, a * from.w + to.w};
}

// One step of a bitonic sort, whose runs rise and fall in turn.
extern "C" __global__ void sort_step(unsigned* keys, unsigned run, unsigned distance) {
  const unsigned low = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned high = low ^ distance;
  if (high < low) return;
  const unsigned first = keys[low];
  const unsigned second = keys[high];
  if ((first > second) != ((low & run) == 0)) return;
  keys[low] = second;
  keys[high] = first;
}

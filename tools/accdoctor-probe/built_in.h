#pragma once

namespace accdoctor {

/// kernels.cu as a fatbin, and as PTX for any driver. Both are null in a build without nvcc.
const char* built_in_fatbin();
const char* built_in_ptx();

}  // namespace accdoctor

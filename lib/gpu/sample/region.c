/* The recipe's OpenACC side, for C and C++. */
#include <openacc.h>

#include "recipe.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): the CUDA side sorts the keys. */
int recipe_work(int count, float* x, float* y, float* keys) {
  int on_device = 0;
  int status = 0;
#pragma acc data copyin(x[0 : count]) copy(y[0 : count], keys[0 : count])
  {
#pragma acc parallel loop independent present(x[0 : count]) copy(on_device) reduction(max : on_device)
    for (int i = 0; i < count; i++) {
      x[i] += 1;
      if (acc_on_device(acc_device_not_host)) on_device = 1;
    }
    recipe_report_region(on_device);
#ifdef RECIPE_CUDA
#pragma acc host_data use_device(x, y, keys)
    status = recipe_cuda(count, x, y, keys);
#else
    (void)keys;
#pragma acc parallel loop independent present(x[0 : count], y[0 : count])
    for (int i = 0; i < count; i++) y[i] += 3 * x[i];
#endif
  }
  return status;
}

/* The host's side of the recipe: it seeds the arrays, and checks every value that comes back. */
#include "recipe.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCount = 1 << 20 };

static int failures = 0;

void recipe_report(const char* check, int passed, const char* detail) {
  printf("accdoctor-recipe %s %s %s\n", check, passed ? "pass" : "fail", detail);
  (void)fflush(stdout);
  failures += !passed;
}

void recipe_report_region(int on_device) {
  recipe_report("region", on_device, on_device ? "it ran on the device" : "it ran on the host");
}

static void report_values(const char* check, const float* values, const float* expected) {
  int wrong = 0;
  for (int i = 0; i < kCount; i++) wrong += values[i] != expected[i];
  printf("accdoctor-recipe %s ", check);
  if (wrong == 0) printf("pass all %d values are right\n", kCount);
  if (wrong != 0) printf("fail %d of %d values are wrong\n", wrong, kCount);
  failures += wrong != 0;
}

/* Whole numbers that are small enough to keep every sum exact. */
static float seeded(uint32_t* state, int bits) {
  *state = (*state * 1664525U) + 1013904223U;
  return (float)(*state >> (32 - bits));
}

static int compare(const void* one, const void* other) {
  return (*(const float*)one > *(const float*)other) - (*(const float*)one < *(const float*)other);
}

int accdoctor_recipe(void) {
  float* x = malloc(sizeof(float) * 5 * kCount);
  if (x == NULL) return 1;
  float* y = x + kCount;
  float* keys = y + kCount;
  float* expected_y = keys + kCount;
  float* expected_keys = expected_y + kCount;
  uint32_t state = 1;
  for (int i = 0; i < kCount; i++) {
    x[i] = seeded(&state, 16);
    y[i] = seeded(&state, 16);
    expected_y[i] = (3 * (x[i] + 1)) + y[i];
    expected_keys[i] = keys[i] = seeded(&state, 24);
  }
  if (recipe_work(kCount, x, y, keys) == 0) {
    report_values("saxpy", y, expected_y);
#ifdef RECIPE_CUDA
    qsort(expected_keys, kCount, sizeof(float), compare);
    report_values("sort", keys, expected_keys);
#endif
  } else {
    failures++;
  }
  free(x);
  return failures;
}

int main(void) { return accdoctor_recipe() != 0; }

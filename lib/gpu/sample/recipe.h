/* What the recipe's parts call in one another. */
#ifndef ACCDOCTOR_RECIPE_H
#define ACCDOCTOR_RECIPE_H

#ifdef __cplusplus
extern "C" {
#endif

/* Adds 1 to x, adds 3x to y, and sorts the keys. Returns 0 if it got through. */
int recipe_work(int count, float* x, float* y, float* keys);

/* The saxpy and the sort, on arrays that are on the device. Returns 0 if it got through. */
int recipe_cuda(int count, const float* x, float* y, float* keys);

void recipe_report_region(int on_device);
void recipe_report(const char* check, int passed, const char* detail);

/* The entry of the program and of the shared object. Returns how many checks failed. */
int accdoctor_recipe(void);

#ifdef __cplusplus
}
#endif

#endif

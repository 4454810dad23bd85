// GNU OpenMP, whose header only g++ has. The tasks of ISPC and Halide run on its threads too.
#pragma once

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags);
// NOLINTEND(readability-identifier-naming)
int omp_get_thread_num();
int omp_get_num_threads();
void omp_set_num_threads(int threads);
int omp_pause_resource_all(int kind);
}

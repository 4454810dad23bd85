// What the CUDA peers have in common.
#pragma once

#include "entry.hpp"
#include "formulas.hpp"

#define IN(type, name) const type* __restrict__ name
#define OUT(type, name) type* __restrict__ name

namespace {

constexpr int block = 256;
constexpr int warp = 32;

int blocks(int items, int size = block) { return (items + size - 1) / size; }
__device__ int thread_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int thread_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

struct Sum {
  __device__ float operator()(float a, float b) const { return a + b; }
};
struct Greatest {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

/// Gives every thread the result over its `Lanes` neighbours.
template <class Op, int Lanes = warp>
__device__ float warp_reduce(float value) {
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2)
    value = Op()(value, __shfl_xor_sync(~0U, value, distance));
  return value;
}

/// Gives every thread of a block of `block` the result. A kernel may call it once for each `Op`.
template <class Op>
__device__ float block_reduce(float value) {
  __shared__ float partial[block / warp];
  value = warp_reduce<Op>(value);
  if (threadIdx.x % warp == 0) partial[threadIdx.x / warp] = value;
  __syncthreads();
  return warp_reduce<Op, block / warp>(partial[threadIdx.x % (block / warp)]);
}

/// Adds up a block's values across barriers, as our `reduce` does.
__device__ void store_tree_sum(float sum, float& total) {
  __shared__ float partial[block];
  partial[threadIdx.x] = sum;
  __syncthreads();
  for (int stride = block / 2; stride > 0; stride /= 2) {
    if (threadIdx.x < stride) partial[threadIdx.x] += partial[threadIdx.x + stride];
    __syncthreads();
  }
  if (threadIdx.x == 0) total = partial[0];
}

}  // namespace

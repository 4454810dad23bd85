// The jobs with CUDA's own libraries. All their memory is allocated beforehand, and totals stay on the device.
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>

#include <cub/cub.cuh>
#include <memory>
#include <stdexcept>

#include "queries/jobs.hpp"

namespace bench {
namespace {

using Word = std::uint32_t;
using Total = unsigned long long;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
struct Array : thrust::device_vector<T> {
  using thrust::device_vector<T>::device_vector;

  T* raw() { return thrust::raw_pointer_cast(this->data()); }
  Answer first(std::size_t count) const {
    const thrust::host_vector<T> copy(this->begin(), this->begin() + count);
    return {copy.begin(), copy.end()};
  }
};

struct IsOdd {
  __host__ __device__ bool operator()(Word word) const { return word % 2 != 0; }
};
struct Square {
  __host__ __device__ Word operator()(Word word) const { return word * word; }
};

/// `places` is where each key would go among the sorted right keys.
struct Weigh {
  const Word *keys, *values, *places, *right_keys, *weights;
  Word right_count;

  __host__ __device__ Total operator()(int i) const {
    return places[i] < right_count && right_keys[places[i]] == keys[i] ? values[i] * weights[places[i]] : 0;
  }
};

__global__ void sum_odd_squares(const Word* values, int count, Total* total) {
  const auto term = [](Word value) { return Total{value % 2 * value * value}; };
  const int first = blockIdx.x * blockDim.x + threadIdx.x;
  Total own = first < count % 4 ? term(values[count - 1 - first]) : 0;
  for (int i = first; i < count / 4; i += gridDim.x * blockDim.x) {
    const uint4 four = reinterpret_cast<const uint4*>(values)[i];
    own += term(four.x) + term(four.y) + term(four.z) + term(four.w);
  }
  __shared__ cub::BlockReduce<Total, 256>::TempStorage room;
  own = cub::BlockReduce<Total, 256>(room).Sum(own);
  if (threadIdx.x == 0) atomicAdd(total, own);
}

struct Work {
  Work(int device, const JobInput& input)
      : count(input.keys.size()),
        right_count(input.right_keys.size()),
        keys(input.keys.begin(), input.keys.end()),
        values(input.values.begin(), input.values.end()),
        right_keys(input.right_keys.begin(), input.right_keys.end()),
        weights(input.weights.begin(), input.weights.end()) {
    check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
  }

  /// Calls one of CUB's functions, first to ask for the room that it needs.
  void with_room(const auto& call) {
    std::size_t bytes = 0;
    check(call(nullptr, bytes));
    if (bytes > room.size()) room.resize(bytes);
    check(call(room.raw(), bytes));
  }
#define CUB(function, ...) \
  with_room([&](void* at, std::size_t& bytes) { return cub::function(at, bytes, __VA_ARGS__); })

  void sum() { CUB(DeviceReduce::Sum, values.raw(), total.raw(), count); }
  void scan() { CUB(DeviceScan::InclusiveSum, keys.raw(), a.raw(), count); }
  void compact() { CUB(DeviceSelect::If, keys.raw(), a.raw(), total.raw(), count, IsOdd()); }
  void sort() { CUB(DeviceRadixSort::SortKeys, keys.raw(), a.raw(), count); }
  void top() { CUB(DeviceRadixSort::SortKeysDescending, keys.raw(), a.raw(), count); }
  void group() {
    CUB(DeviceRadixSort::SortPairs, keys.raw(), a.raw(), values.raw(), b.raw(), count);
    CUB(DeviceReduce::ReduceByKey, a.raw(), c.raw(), b.raw(), d.raw(), total.raw(), thrust::plus<Word>(), count);
  }
  void join() {
    CUB(DeviceRadixSort::SortPairs, keys.raw(), a.raw(), values.raw(), b.raw(), count);
    CUB(DeviceRadixSort::SortPairs, right_keys.raw(), d.raw(), weights.raw(), d.raw() + right_count, right_count);
    thrust::lower_bound(d.begin(), d.begin() + right_count, a.begin(), a.end(), c.begin());
    const Weigh weigh{a.raw(), b.raw(), c.raw(), d.raw(), d.raw() + right_count, static_cast<Word>(right_count)};
    CUB(DeviceReduce::Sum, thrust::make_transform_iterator(thrust::counting_iterator(0), weigh), total.raw(), count);
  }
  void filter_then_map_then_sum() {
    const auto end = thrust::copy_if(values.begin(), values.end(), a.begin(), IsOdd());
    thrust::transform(a.begin(), end, a.begin(), Square());
    total[0] = thrust::reduce(a.begin(), end, Total{0});
  }
  void filter_map_sum_at_once() {
    check(cudaMemsetAsync(total.raw(), 0, sizeof(Total)));
    sum_odd_squares<<<8 * processors, 256>>>(values.raw(), count, total.raw());
  }

  Answer one_total() const { return total.first(1); }
  Answer all_rows() const { return a.first(count); }
  Answer kept_rows() const { return a.first(total[0]); }
  Answer ten_rows() const { return a.first(10); }
  Answer groups() const {
    Answer rows = c.first(total[0]);
    const Answer sums = d.first(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = group_row(rows[i], sums[i]);
    return rows;
  }

  int count, right_count, processors = 0;
  Array<Word> keys, values, right_keys, weights;
  Array<Word> a = Array<Word>(count), b = a, c = a, d = a;
  Array<Total> total = Array<Total>(1);
  Array<char> room;
};

}  // namespace

std::vector<Solver> cuda_solvers(int device, Job job, const JobInput& input) {
  check(cudaSetDevice(device));
  const auto work = std::make_shared<Work>(device, input);
  const auto solver = [&](const char* name, void (Work::*run)(), Answer (Work::*answer)() const) {
    return Solver{name, [=] { (*work.*run)(), check(cudaStreamSynchronize(nullptr)); },
                  [=] { return (*work.*answer)(); }};
  };
  switch (job) {
    case Job::sum: return {solver("cub", &Work::sum, &Work::one_total)};
    case Job::scan: return {solver("cub", &Work::scan, &Work::all_rows)};
    case Job::compact: return {solver("cub", &Work::compact, &Work::kept_rows)};
    case Job::sort: return {solver("cub", &Work::sort, &Work::all_rows)};
    case Job::top: return {solver("cub", &Work::top, &Work::ten_rows)};
    case Job::filter_map_sum:
      return {solver("thrust", &Work::filter_then_map_then_sum, &Work::one_total),
              solver("cuda", &Work::filter_map_sum_at_once, &Work::one_total)};
    case Job::group: return {solver("cub", &Work::group, &Work::groups)};
    case Job::join: return {solver("cub", &Work::join, &Work::one_total)};
  }
  return {};
}

}  // namespace bench

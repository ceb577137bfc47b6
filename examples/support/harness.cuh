// What the examples share: arguments, device arrays, checking and timing.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

constexpr unsigned blocks_for(size_t count, size_t per_block) { return (count + per_block - 1) / per_block; }

// {element(0), element(1), ...}
template <class T, class Element>
std::vector<T> tabulate(size_t count, Element element) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<T>(element(i));
  return values;
}

template <class T>
class DeviceArray {
 public:
  // Given `pitched_rows`, each row starts on an aligned address, pitch() elements after the one before.
  explicit DeviceArray(size_t count, size_t pitched_rows = 0)
      : rows_(std::max<size_t>(pitched_rows, 1)), row_bytes_(count / rows_ * sizeof(T)) {
    check(pitched_rows == 0 ? cudaMalloc(&data_, row_bytes_)
                            : cudaMallocPitch(&data_, &pitch_bytes_, row_bytes_, rows_));
  }
  explicit DeviceArray(const std::vector<T>& values, size_t pitched_rows = 0)
      : DeviceArray(values.size(), pitched_rows) {
    check(cudaMemcpy2D(data_, pitch_bytes_, values.data(), row_bytes_, row_bytes_, rows_, cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  operator T*() const { return data_; }
  size_t pitch() const { return pitch_bytes_ / sizeof(T); }

  void fill_bytes(int byte) const { check(cudaMemsetAsync(data_, byte, rows_ * pitch_bytes_)); }

  std::vector<T> read() const {
    std::vector<T> values(rows_ * row_bytes_ / sizeof(T));
    check(cudaMemcpy2D(values.data(), row_bytes_, data_, pitch_bytes_, row_bytes_, rows_, cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  size_t rows_;
  size_t row_bytes_;
  size_t pitch_bytes_ = row_bytes_;
};

struct Sizes {
  int preset;  // small enough for the analyser to take about a second
  int multiple_of;
  int most;
};

// The command line of an example is `[n] [--time]`. Its last line of output is `ok` or `wrong`.
class Example {
 public:
  Example(int argc, char** argv, Sizes sizes) : timed_(argc > 1 && std::strcmp(argv[argc - 1], "--time") == 0) {
    const int words = argc - 1 - (timed_ ? 1 : 0);
    char* rest = nullptr;
    const long n = words == 1 ? std::strtol(argv[1], &rest, 10) : sizes.preset;
    if (words > 1 || (rest != nullptr && *rest != '\0') || n < 1 || n > sizes.most || n % sizes.multiple_of != 0) {
      std::fprintf(stderr, "usage: [n] [--time], with n from %d to %d in steps of %d\n", sizes.multiple_of, sizes.most,
                   sizes.multiple_of);
      std::exit(2);
    }
    n_ = static_cast<int>(n);
  }

  int n() const { return n_; }

  // Calls `launch` once and compares all of `out` with `expected`; under --time, times more calls.
  template <class T, class Launch>
  void run(const char* name, const DeviceArray<T>& out, const std::vector<T>& expected, Launch launch) {
    out.fill_bytes(0xff);
    launch();
    check(cudaGetLastError());
    expect(name, out.read() == expected);
    if (timed_) std::printf("%-24s %10.1f us\n", name, median_microseconds(launch));
  }

  void expect(const char* name, bool holds) {
    if (!holds) std::printf("%s is wrong\n", name);
    correct_ &= holds;
  }

  int finish() const {
    std::puts(correct_ ? "ok" : "wrong");
    return correct_ ? 0 : 1;
  }

 private:
  // The launches are queued back to back, so that the GPU does not wait for the host between them.
  template <class Launch>
  static float median_microseconds(Launch launch) {
    constexpr int runs = 9;
    std::array<cudaEvent_t, runs + 1> ends{};
    for (cudaEvent_t& end : ends) check(cudaEventCreate(&end));
    for (cudaEvent_t end : ends) {
      launch();
      check(cudaEventRecord(end));
    }
    check(cudaDeviceSynchronize());
    std::array<float, runs> milliseconds{};
    for (int i = 0; i < runs; ++i) check(cudaEventElapsedTime(&milliseconds[i], ends[i], ends[i + 1]));
    for (cudaEvent_t end : ends) check(cudaEventDestroy(end));
    std::sort(milliseconds.begin(), milliseconds.end());
    return 1000 * milliseconds[runs / 2];
  }

  bool timed_;
  int n_ = 0;
  bool correct_ = true;
};

#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

// For programs whose cases each leave a run of words.
//
//   PROGRAM        a digest of each case's words
//   PROGRAM TEXT   the words of the cases whose names contain TEXT
namespace conformance {

using Word = std::uint32_t;
using Words = std::vector<Word>;

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::printf("%s\n", cudaGetErrorName(error));
  std::exit(1);
}

inline Words random_words(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  Words words(count);
  for (Word& word : words) word = random();
  return words;
}

class DeviceWords {
 public:
  explicit DeviceWords(const Words& words) : count_(words.size()) {
    check(cudaMalloc(&data_, count_ * sizeof(Word)));
    check(cudaMemcpy(data_, words.data(), count_ * sizeof(Word), cudaMemcpyHostToDevice));
  }
  DeviceWords(const DeviceWords&) = delete;
  DeviceWords& operator=(const DeviceWords&) = delete;
  ~DeviceWords() { cudaFree(data_); }

  Word* data() const { return data_; }
  Words read() const {
    Words words(count_);
    check(cudaGetLastError());
    check(cudaMemcpy(words.data(), data_, count_ * sizeof(Word), cudaMemcpyDeviceToHost));
    return words;
  }

 private:
  Word* data_ = nullptr;
  std::size_t count_;
};

class Printer {
 public:
  Printer(int argc, char** argv) : text_(argc > 1 ? argv[1] : nullptr) {}

  void operator()(const std::string& name, const Words& words) const {
    if (text_ == nullptr) {
      Word digest = 0;
      for (const Word word : words) digest = (digest ^ digest >> 15 ^ word) * 0x9e37'79b1 + 1;
      std::printf("%08x %s\n", digest, name.c_str());
    } else if (name.find(text_) != std::string::npos) {
      std::printf("# %s\n", name.c_str());
      for (std::size_t index = 1; index <= words.size(); ++index)
        std::printf("%x%c", words[index - 1], index % 32 == 0 || index == words.size() ? '\n' : ' ');
    }
  }

 private:
  const char* text_;
};

}  // namespace conformance

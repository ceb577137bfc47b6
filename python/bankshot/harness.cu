// Launches one kernel for bankshot.analyze: BANKSHOT_KERNEL of BANKSHOT_SOURCE, or else one of FOLDER/kernel.ptx.
//
// usage: harness FOLDER KERNEL GRID_X Y Z BLOCK_X Y Z SHARED_BYTES FILE...
// A file value-* holds an argument's bytes. A file array-* is copied to the device, and back over itself.
// With no arguments it prints the kernel's parameters.
#ifdef BANKSHOT_SOURCE
#define main bankshot_unused_main
#include BANKSHOT_SOURCE
#undef main
#endif

#include <cstdio>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

namespace bankshot_harness {

template <typename Parameter>
void describe_parameter() {
  using Value = std::remove_cv_t<std::remove_pointer_t<Parameter>>;
  constexpr bool pointer = std::is_pointer_v<Parameter>;
  // A pointer to bytes may stand for anything.
  if constexpr (std::is_arithmetic_v<Value>) {
    const char kind = pointer && sizeof(Value) == 1     ? 'V'
                      : std::is_floating_point_v<Value> ? 'f'
                      : std::is_signed_v<Value>         ? 'i'
                                                        : 'u';
    std::printf("parameter %c %zu %d\n", kind, sizeof(Value), pointer);
  } else {
    std::printf("parameter %c %zu %d\n", std::is_enum_v<Parameter> ? 'i' : 'V', sizeof(Parameter),
                pointer);  // NOLINT(bugprone-sizeof-expression)
  }
}

template <typename... Parameters>
int describe(void (* /*kernel*/)(Parameters...)) {
  (describe_parameter<Parameters>(), ...);
  return 0;
}

struct Argument {
  std::string bytes;
  void* device = nullptr;
};

inline std::string read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline int launch(const void* kernel, const std::vector<std::string>& words) {
  const auto number = [&](int index) { return static_cast<unsigned>(std::stoul(words[index])); };
  std::map<std::string, Argument> arguments;
  std::vector<void*> parameters;
  for (auto name = words.begin() + 9; name != words.end(); ++name) {
    Argument& argument = arguments[words[0] + '/' + *name];
    if (argument.device == nullptr) argument.bytes = read(words[0] + '/' + *name);
    const bool is_array = name->rfind("array", 0) == 0;
    if (is_array && argument.device == nullptr) {
      cudaMalloc(&argument.device, argument.bytes.size());
      cudaMemcpy(argument.device, argument.bytes.data(), argument.bytes.size(), cudaMemcpyHostToDevice);
    }
    parameters.push_back(is_array ? static_cast<void*>(&argument.device) : argument.bytes.data());
  }

  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(number(8)));
  const cudaError_t launched =
      cudaLaunchKernel(kernel, dim3(number(2), number(3), number(4)), dim3(number(5), number(6), number(7)),
                       parameters.data(), number(8), nullptr);
  if (launched != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 1;

  for (auto& [path, argument] : arguments) {
    if (argument.device == nullptr) continue;
    cudaMemcpy(argument.bytes.data(), argument.device, argument.bytes.size(), cudaMemcpyDeviceToHost);
    std::ofstream(path, std::ios::binary) << argument.bytes;
  }
  return 0;
}

}  // namespace bankshot_harness

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
#ifdef BANKSHOT_SOURCE
  const auto kernel = BANKSHOT_KERNEL;
  if (words.empty()) return bankshot_harness::describe(kernel);
#else
  const std::string ptx = bankshot_harness::read(words[0] + "/kernel.ptx");
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  cudaLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  cudaLibraryGetKernel(&kernel, library, words[1].c_str());
#endif
  return bankshot_harness::launch(reinterpret_cast<const void*>(kernel), words);
}

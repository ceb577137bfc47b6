// Right and wrong uses of streams, graphs and the memory calls, chosen by name. With a second argument, a wrong one is
// mended. The tests find lines by the comments at their ends.

#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

extern "C" int cublasCreate_v2(void** handle);
extern "C" int cublasSetStream_v2(void* handle, cudaStream_t stream);
extern "C" int cublasSscal_v2(void* handle, int count, const float* factor, void* data, int step);

__global__ void produce(int* out) { out[threadIdx.x] = threadIdx.x + 1; }
__global__ void consume(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x] + 1; }
__global__ void every_other(int* out) { out[2 * threadIdx.x] = 1; }
__global__ void count(int* total) { atomicAdd(total, 1); }
__global__ void insist(int value) { assert(value == 1); }

__constant__ int factors[64];
__global__ void by_name(int* out) { *out = factors[3]; }
__global__ void by_index(int* out) { out[threadIdx.x] = factors[threadIdx.x]; }

__global__ void publish(int* data, volatile int* flag) {
  *data = 42;
  __threadfence_system();
  *flag = 1;
}

__global__ void await(const int* data, const volatile int* flag, int* out) {
  while (*flag == 0) continue;
  __threadfence_system();
  *out = *data;
}

__global__ void produce_early(int* out) {
  cudaTriggerProgrammaticLaunchCompletion();
  out[threadIdx.x] = 1;
}

__global__ void dependent(const int* in, int* out, bool waits) {
  if (waits) cudaGridDependencySynchronize();
  out[threadIdx.x] = in[threadIdx.x];  // dependent read
}

__global__ void dependent_read_only(const int* __restrict__ in, int* __restrict__ out) {
  cudaGridDependencySynchronize();
  out[threadIdx.x] = in[threadIdx.x];  // read-only path
}

__global__ void consume_late(const int* in, int* out) {
  cudaTriggerProgrammaticLaunchCompletion();
  out[threadIdx.x] = in[threadIdx.x];
}

__global__ void overwrite(int* data, bool waits) {
  if (waits) cudaGridDependencySynchronize();
  data[threadIdx.x] = 0;  // early_write
}

__global__ void wait_and_trigger() {
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
}

__global__ void trigger_and_wait() {
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
}

__global__ void add_and_count(volatile int* data, int* total) {
  data[threadIdx.x] = data[threadIdx.x] + 1;
  atomicAdd(total, 1);
}

namespace {

constexpr size_t bytes = 64 * sizeof(int);
bool mended = false;
int *a, *b, *pinned, *managed;
cudaStream_t first, second;
cudaEvent_t event;

void order(cudaStream_t earlier, cudaStream_t later) {
  cudaEventRecord(event, earlier);
  cudaStreamWaitEvent(later, event);
}

void print(int value) { std::printf("%d\n", value); }

cudaGraphExec_t end_capture() {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamEndCapture(first, &graph);
  cudaGraphInstantiate(&executable, graph);
  return executable;
}

void two_streams() {
  for (int turn = 0; turn < 3; ++turn) {
    produce<<<1, 32, 0, first>>>(a);  // producer
    if (mended) order(first, second);
    consume<<<1, 32, 0, second>>>(a, b);  // two_streams
    order(second, first);
  }
}

void default_fill() {
  cudaStream_t blocking;
  cudaStreamCreate(&blocking);
  cudaMemset(a, 0, bytes);
  count<<<1, 32, 0, mended ? blocking : first>>>(a);  // default_fill
}

void default_copy() {
  int host[64];
  produce<<<1, 32, 0, first>>>(a);
  if (mended) cudaStreamSynchronize(first);
  cudaMemcpy(host, a, bytes, cudaMemcpyDeviceToHost);  // default_copy
}

void early_free() {
  int* scratch = nullptr;
  cudaMallocAsync(&scratch, bytes, first);
  produce<<<1, 32, 0, first>>>(scratch);
  cudaFreeAsync(scratch, mended ? first : second);  // early_free
}

void early_use() {
  int* scratch = nullptr;
  cudaMallocAsync(&scratch, bytes, first);
  if (mended) order(first, second);
  produce<<<1, 32, 0, second>>>(scratch);  // early_use
  cudaFree(scratch);
}

void graph_branches() {
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  order(first, second);
  produce<<<1, 32, 0, first>>>(a);
  if (mended) order(first, second);
  consume<<<1, 32, 0, second>>>(a, b);  // graph_branches
  order(second, first);
  cudaGraphExec_t executable = end_capture();
  for (cudaStream_t stream : {first, second}) cudaGraphLaunch(executable, stream);
}

void blas_stream() {
  void* handle = nullptr;
  const float two = 2;
  cublasCreate_v2(&handle);
  if (mended) cublasSetStream_v2(handle, first);
  produce<<<1, 32, 0, first>>>(a);
  cublasSscal_v2(handle, 32, &two, a, 1);  // blas_stream
}

void managed_result() {
  produce<<<1, 32>>>(managed);
  if (mended) cudaDeviceSynchronize();
  print(managed[3]);  // managed_result
}

void pinned_source() {
  cudaMemcpyAsync(a, pinned, bytes, cudaMemcpyHostToDevice, first);
  cudaEventRecord(event, first);
  print(pinned[0]);
  while (mended && cudaEventQuery(event) == cudaErrorNotReady) continue;
  pinned[1] = 5;  // pinned_source
}

// The first accesses to the page are harmless.
void part_of_page() {
  int* large = nullptr;
  cudaMallocHost(&large, 1 << 16);
  cudaMemcpyAsync(large + 100, a, bytes, cudaMemcpyDeviceToHost, first);
  for (int index = 0; index < 100; ++index) large[index] = index;
  if (mended) cudaStreamSynchronize(first);
  print(large[101]);  // part_of_page
  cudaFreeHost(large);
}

void written_to_file() {
  std::FILE* file = std::tmpfile();
  cudaMemcpyAsync(pinned, a, bytes / 2, cudaMemcpyDeviceToHost, first);
  assert(write(fileno(file), pinned + bytes / 8, bytes / 2) == bytes / 2);
  if (mended) cudaStreamSynchronize(first);
  assert(write(fileno(file), pinned, bytes / 2) == bytes / 2);  // written_to_file
  std::fclose(file);
}

void replace_constants(void (*reader)(int*)) {
  reader<<<1, 32, 0, first>>>(b);
  const std::size_t offset = mended ? 128 : 0;
  cudaMemcpyToSymbolAsync(factors, pinned, 128, offset, cudaMemcpyHostToDevice, second);  // constants replaced
}

void registered_source() {
  alignas(4096) static int page[1024];
  cudaHostRegister(page, sizeof page, cudaHostRegisterDefault);
  int* large = nullptr;
  cudaMalloc(&large, sizeof page);
  cudaMemcpyAsync(large, page, sizeof page, cudaMemcpyHostToDevice, first);
  if (mended) cudaStreamSynchronize(first);
  page[1] = 5;  // registered_source
  cudaFree(large);
}

template <typename... Parameters>
void launch_early(void (*kernel)(Parameters...), bool programmatic, std::common_type_t<Parameters>... arguments) {
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = programmatic;
  const cudaLaunchConfig_t config{1, 32, 0, first, &early, 1};
  cudaLaunchKernelEx(&config, kernel, arguments...);
}

void launch_dependent(bool read_only) {
  produce_early<<<1, 32, 0, first>>>(a);
  if (read_only)
    launch_early(dependent_read_only, !mended, a, b);
  else
    launch_early(dependent, true, a, b, mended);
}

void early_write() {
  consume_late<<<1, 32, 0, first>>>(a, b);
  launch_early(overwrite, true, a, mended);
}

void dependent_chain() {
  produce_early<<<1, 32, 0, first>>>(a);
  launch_early(mended ? wait_and_trigger : trigger_and_wait, true);
  launch_early(dependent, true, a, b, false);
}

// Neither a common counter nor `volatile` orders anything.
void common_counter() {
  add_and_count<<<1, 32, 0, first>>>(a, b);
  add_and_count<<<1, 32, 0, second>>>(mended ? a + 32 : a, b);  // common_counter
}

void host_dereference() {
  produce<<<1, 32>>>(mended ? managed : a);
  cudaDeviceSynchronize();
  print((mended ? managed : a)[3]);  // host_dereference
}

void long_copy() {
  std::vector<int> host(65);
  cudaMemcpy(a, host.data(), bytes + 4, cudaMemcpyHostToDevice);  // long_copy
  if (mended) std::puts(cudaGetErrorName(cudaGetLastError()));
}

void host_fill() {
  int host[64];
  if (!mended) cudaMemset(host, 0, bytes);  // host_fill
  if (mended && cudaMemset(host, 0, bytes) != cudaSuccess) std::puts("handled");
}

void double_free() {
  int* once = nullptr;
  cudaMalloc(&once, 4);
  cudaFree(once);
  if (!mended) cudaFree(once);  // double_free
}

void assertion() {
  insist<<<1, 1>>>(mended ? 1 : 0);  // assertion
}

void freed_source() {
  std::vector<int> table(64, 7);
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(a, table.data(), bytes, cudaMemcpyHostToDevice, first);  // freed_source
  cudaGraphExec_t executable = end_capture();
  if (!mended) std::vector<int>().swap(table);
  cudaGraphLaunch(executable, first);
  cudaStreamSynchronize(first);
}

void freed_pinned_source() {
  int* table = nullptr;
  cudaMallocHost(&table, bytes);
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(a, table, bytes, cudaMemcpyHostToDevice, first);  // freed_pinned_source
  cudaGraphExec_t executable = end_capture();
  if (!mended) cudaFreeHost(table);
  cudaGraphLaunch(executable, first);
  if (mended) cudaFreeHost(table);
}

void error_passed_on() { print(cudaMemset(a, 0, bytes + 4)); }

__attribute__((noinline)) cudaGraphExec_t capture_local(const int* lasting) {
  const int local[64] = {7};
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(a, mended ? lasting : local, bytes, cudaMemcpyHostToDevice, first);  // dead_source
  return end_capture();
}

void dead_source() {
  const int lasting[64] = {7};
  cudaGraphLaunch(capture_local(lasting), first);
  cudaStreamSynchronize(first);
}

void escaped_launch() {
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  produce<<<1, 32, 0, mended ? first : nullptr>>>(a);  // escaped_launch
  consume<<<1, 32, 0, first>>>(a, b);
  cudaGraphExec_t executable = end_capture();
  cudaDeviceSynchronize();
  cudaGraphLaunch(executable, first);
}

void escaped_fill() {
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(a, 0, bytes, mended ? first : nullptr);  // escaped_fill
  cudaMemsetAsync(b, 0, bytes);
  count<<<1, 32, 0, first>>>(a);
  consume<<<1, 32, 0, first>>>(b, b + 32);
  cudaGraphExec_t executable = end_capture();
  cudaDeviceSynchronize();
  cudaGraphLaunch(executable, first);
}

void leak() {
  for (int turn = 0; turn < 3; ++turn) {
    int* forgotten = nullptr;
    cudaMalloc(&forgotten, 100);  // leak
    if (mended) cudaFree(forgotten);
  }
}

// What follows is right as it stands.

void same_constant() {
  every_other<<<1, 32, 0, first>>>(a);
  every_other<<<1, 32, 0, second>>>(a);
  cudaDeviceSynchronize();
}

void error_kept() {
  const cudaError_t error = cudaMemset(a, 0, bytes + 4);
  cudaDeviceSynchronize();
  if (error != cudaSuccess) print(1);
}

void interleaved() {
  every_other<<<1, 32, 0, first>>>(a);
  every_other<<<1, 32, 0, second>>>(a + 1);
  count<<<1, 32, 0, first>>>(b);
  count<<<1, 32, 0, second>>>(b);
  cudaDeviceSynchronize();
}

void other_half() {
  produce<<<1, 32>>>(managed);
  managed[32] = 9;
  print(managed[32]);
}

void flag_between_streams() {
  await<<<1, 1, 0, second>>>(a, a + 1, b);
  publish<<<1, 1, 0, first>>>(a, a + 1);
  cudaDeviceSynchronize();
  publish<<<1, 1, 0, first>>>(a + 2, a + 3);
  await<<<1, 1, 0, second>>>(a + 2, a + 3, managed);
  cudaDeviceSynchronize();
  print(*managed);
}

void flag_to_host() {
  publish<<<1, 1, 0, first>>>(managed, pinned);
  while (*static_cast<volatile int*>(pinned) == 0) continue;
  print(*managed);
}

void host_function() {
  produce<<<1, 32, 0, first>>>(pinned);
  cudaLaunchHostFunc(first, [](void*) { print(pinned[1]++); }, nullptr);
  consume<<<1, 32, 0, first>>>(pinned, b);
}

__global__ void reduce_by_last_block(int* workspace, unsigned* ticket) {
  workspace[blockIdx.x] = static_cast<int>(blockIdx.x) + 1;
  __threadfence();
  if (atomicInc(ticket, gridDim.x - 1) != gridDim.x - 1) return;
  __threadfence();
  workspace[2] = workspace[0] + workspace[1];
}

void common_workspace() {
  auto* ticket = reinterpret_cast<unsigned*>(b);
  reduce_by_last_block<<<2, 1, 0, first>>>(a, ticket);
  reduce_by_last_block<<<2, 1, 0, mended ? first : second>>>(a, ticket);  // common_workspace
  cudaDeviceSynchronize();
}

void abrupt_exit() {
  await<<<1, 1, 0, first>>>(a, pinned, b);
  produce<<<1, 32, 0, first>>>(a);
  std::_Exit(0);
}

void threads() {
  std::vector<std::thread> all;
  for (int* own : {managed, pinned})
    all.emplace_back([own] {
      for (int turn = 0; turn < 20; ++turn) {
        count<<<1, 1, 0, cudaStreamPerThread>>>(own);
        cudaStreamSynchronize(cudaStreamPerThread);
        ++*own;
      }
    });
  for (std::thread& thread : all) thread.join();
  print(*managed + *pinned);
}

}  // namespace

int main(int argc, char** argv) {
#define CASE(name) {#name, name}
  const std::map<std::string, void (*)()> cases{CASE(two_streams),
                                                CASE(default_fill),
                                                CASE(default_copy),
                                                CASE(early_free),
                                                CASE(early_use),
                                                CASE(graph_branches),
                                                CASE(blas_stream),
                                                CASE(managed_result),
                                                CASE(pinned_source),
                                                CASE(part_of_page),
                                                CASE(written_to_file),
                                                CASE(host_dereference),
                                                CASE(long_copy),
                                                CASE(host_fill),
                                                CASE(double_free),
                                                CASE(assertion),
                                                CASE(freed_source),
                                                CASE(dead_source),
                                                CASE(escaped_launch),
                                                CASE(escaped_fill),
                                                CASE(same_constant),
                                                CASE(error_kept),
                                                CASE(leak),
                                                CASE(registered_source),
                                                CASE(freed_pinned_source),
                                                CASE(error_passed_on),
                                                CASE(early_write),
                                                CASE(dependent_chain),
                                                CASE(common_counter),
                                                CASE(common_workspace),
                                                CASE(interleaved),
                                                CASE(other_half),
                                                CASE(flag_between_streams),
                                                CASE(flag_to_host),
                                                CASE(host_function),
                                                CASE(threads),
                                                CASE(abrupt_exit),
                                                {"dependent", [] { launch_dependent(false); }},
                                                {"named_constant", [] { replace_constants(by_name); }},
                                                {"indexed_constant", [] { replace_constants(by_index); }},
                                                {"read_only", [] { launch_dependent(true); }},
                                                {"deadlock", [] { await<<<1, 1, 0, first>>>(a, pinned, b); }}};
  mended = argc > 2;
  cudaMalloc(&a, bytes), cudaMalloc(&b, bytes), cudaMallocHost(&pinned, bytes), cudaMallocManaged(&managed, bytes);
  for (int* memory : {a, b, pinned, managed}) cudaMemset(memory, 0, bytes);
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking), cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  cudaDeviceSynchronize();
  cases.at(argv[1])();
  cudaFree(a), cudaFree(b), cudaFreeHost(pinned), cudaFree(managed);
}

// The driver's linker. What it makes is no cubin, but the PTX of its inputs in a form that can be loaded as one.

#include <elf.h>

#include <string>

#include "driver/images.hpp"
#include "driver/jit_code.hpp"
#include "model/error.hpp"
#include "runtime/libcuda/call.hpp"
#include "toolchain/files.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

Handles<CUlinkState, std::string> links;

void add_input(Context& context, std::string& linked, CUjitInputType type, const std::string& input) {
  // That is NVIDIA's device runtime as a rule. A function that is missed ends the run when it is called.
  if (type == CU_JIT_INPUT_LIBRARY) return;
  if (type == CU_JIT_INPUT_OBJECT || type == CU_JIT_INPUT_NVVM)
    throw Error("the driver's linker can be given PTX, cubins and fatbins here, but no object file or NVVM IR");
  const auto add = [&](const std::string& ptx) {
    if (!linked.empty()) linked += unit_separator;
    linked += ptx.substr(0, ptx.find('\0'));
  };
  // CuPy calls its cubins PTX.
  if (type == CU_JIT_INPUT_PTX && !input.starts_with(ELFMAG)) return add(input);
  for (const DeviceCode& unit : read_image(input.c_str(), context.device.profile()).units) add(unit.ptx);
}

}  // namespace

CUresult cuLinkCreate(unsigned /*count*/, CUjit_option* /*options*/, void** /*values*/, CUlinkState* link) {
  return in_context([&](Context&) { pointee(link) = links.add({}); });
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void* data, size_t bytes, const char* /*name*/,
                       unsigned /*count*/, CUjit_option* /*options*/, void** /*values*/) {
  return attempt(
      [&](Context& context) { add_input(context, links[link], type, {&pointee(static_cast<char*>(data)), bytes}); });
}

CUresult cuLinkAddFile(CUlinkState link, CUjitInputType type, const char* path, unsigned /*count*/,
                       CUjit_option* /*options*/, void** /*values*/) {
  return attempt([&](Context& context) {
    const auto input = toolchain::read_file(&pointee(path));
    require(input.has_value(), CUDA_ERROR_FILE_NOT_FOUND);
    add_input(context, links[link], type, *input);
  });
}

CUresult cuLinkComplete(CUlinkState link, void** image, size_t* bytes) {
  return attempt([&](Context&) {
    pointee(image) = links[link].data();
    if (bytes != nullptr) *bytes = links[link].size() + 1;
  });
}

CUresult cuLinkDestroy(CUlinkState link) {
  return attempt([&](Context&) { links.remove(link); });
}

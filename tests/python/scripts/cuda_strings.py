"""One kernel in a string, through the framework that the argument names."""

import sys

import numpy as np

SIDE = 32
SOURCE = f"""
extern "C" __global__ void transpose(const float* in, float* out) {{
  __shared__ float tile[{SIDE}][{SIDE}];
  tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * {SIDE} + threadIdx.x];
  __syncthreads();
  out[threadIdx.y * {SIDE} + threadIdx.x] = tile[threadIdx.x][threadIdx.y];  // finds: bank-conflict
}}
"""
X = np.arange(SIDE * SIDE, dtype=np.float32).reshape(SIDE, SIDE)


def with_cupy(backend, *options):
    import cupy

    x = cupy.asarray(X)
    out = cupy.empty_like(x)
    cupy.RawKernel(SOURCE, "transpose", options, backend)((1,), (SIDE, SIDE), (x, out))
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        odd = 2 * x + 1
        stream.end_capture().launch()
        assert odd[0, 3] == 7
    assert (out - x.T).sum() == 0
    assert np.array_equal(cupy.sort(-x).get(), np.sort(-X)) and cupy.argsort(-x)[0, 0] == SIDE - 1
    return out.get()


def with_cuda_core(target):
    from cuda import core

    device = core.Device()
    device.set_current()
    stream = device.create_stream()
    program = core.Program(SOURCE, "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
    pinned, managed = core.PinnedMemoryResource(), core.ManagedMemoryResource()
    buffers = [resource.allocate(X.nbytes, stream=stream) for resource in (pinned, managed)]
    stream.sync()
    x, out = (np.from_dlpack(buffer).view(np.float32).reshape(X.shape) for buffer in buffers)
    x[:] = X
    kernel = program.compile(target).get_kernel("transpose")
    builder = stream.create_graph_builder().begin_building()
    core.launch(builder, core.LaunchConfig(grid=1, block=X.shape), kernel, *buffers)
    builder.end_building().complete().launch(stream)
    stream.sync()
    return out.copy()


def with_bindings(target):
    from cuda.bindings import driver, nvrtc, runtime

    def checked(result):
        assert not result[0], result[0]
        return result[-1]

    program = checked(nvrtc.nvrtcCreateProgram(SOURCE.encode(), b"transpose.cu", 0, [], []))
    checked(nvrtc.nvrtcCompileProgram(program, 1, [b"-arch=sm_90"]))
    image = b" " * checked(getattr(nvrtc, f"nvrtcGet{target}Size")(program))
    checked(getattr(nvrtc, f"nvrtcGet{target}")(program, image))

    checked(driver.cuInit(0))
    checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(0))))
    if target == "PTX":
        link = checked(driver.cuLinkCreate(0, [], []))
        checked(driver.cuLinkAddData(link, driver.CUjitInputType.CU_JIT_INPUT_PTX, image, len(image), b"", 0, [], []))
        image = driver.cuLinkComplete(link)[1]
    kernel = checked(driver.cuModuleGetFunction(checked(driver.cuModuleLoadData(image)), b"transpose"))
    x, out = (driver.CUdeviceptr(checked(runtime.cudaMalloc(X.nbytes))) for _ in range(2))
    checked(driver.cuMemcpyHtoD(x, X, X.nbytes))
    checked(driver.cuLaunchKernel(kernel, 1, 1, 1, SIDE, SIDE, 1, 0, 0, ((x, out), (None, None)), 0))
    result = np.empty_like(X)
    checked(driver.cuMemcpyDtoH(result, out, X.nbytes))
    return result


def with_compile_kernel():
    import torch

    x = torch.tensor(X, device="cuda")
    out = torch.empty_like(x)
    torch.cuda._compile_kernel(SOURCE, "transpose")(block=(SIDE, SIDE, 1), args=[x, out])
    return out.cpu().numpy()


def with_load_inline():
    import torch
    from torch.utils.cpp_extension import load_inline

    declaration = "void launch(long in, long out)"
    launch = declaration + " { transpose<<<1, dim3(32, 32)>>>((float*)in, (float*)out); }"
    binding = f"""
#include <pybind11/pybind11.h>
{declaration};
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {{ m.def("launch", launch); }}
"""
    module = load_inline("transpose", binding, [SOURCE, launch], no_implicit_headers=True)
    x = torch.tensor(X, device="cuda")
    out = torch.empty_like(x)
    module.launch(x.data_ptr(), out.data_ptr())
    return out.cpu().numpy()


assert np.array_equal(globals()[f"with_{sys.argv[1]}"](*sys.argv[2:]), X.T)
print("ok")

#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <stdexcept>

#include "bankshot/bankshot.h"

namespace bankshot::python {

// Makes a device current for its life, and then leaves the thread as it was. cudaSetDevice could not: going back to a
// device that the program has never used would create a context there, and take hundreds of megabytes of its memory.
class OnDevice {
 public:
  explicit OnDevice(int device) {
    CUdevice current = 0;
    if (driver().get_device(&current) == CUDA_SUCCESS && current == device) return;
    CUcontext context = nullptr;
    if (driver().retain(&context, device) != CUDA_SUCCESS || driver().push(context) != CUDA_SUCCESS) no_device();
    pushed_ = device;
  }

  ~OnDevice() {
    if (pushed_ < 0) return;
    CUcontext context = nullptr;
    driver_->pop(&context);
    driver_->release(pushed_);
  }

  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

 private:
  [[noreturn]] static void no_device() { throw std::runtime_error(bankshot_status_message(BANKSHOT_NO_DEVICE)); }

  // Asked of the runtime, so that the module loads on a machine with no driver.
  template <class Function>
  static Function* find(const char* name) {
    void* function = nullptr;
    cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr);
    if (function == nullptr) no_device();
    return reinterpret_cast<Function*>(function);
  }

  struct Driver {
    CUresult (*get_device)(CUdevice*) = find<CUresult(CUdevice*)>("cuCtxGetDevice");
    CUresult (*retain)(CUcontext*, CUdevice) = find<CUresult(CUcontext*, CUdevice)>("cuDevicePrimaryCtxRetain");
    CUresult (*release)(CUdevice) = find<CUresult(CUdevice)>("cuDevicePrimaryCtxRelease");
    CUresult (*push)(CUcontext) = find<CUresult(CUcontext)>("cuCtxPushCurrent");
    CUresult (*pop)(CUcontext*) = find<CUresult(CUcontext*)>("cuCtxPopCurrent");
  };

  static const Driver& driver() {
    static const Driver found;
    return found;
  }

  const Driver* driver_ = &driver();
  int pushed_ = -1;
};

}  // namespace bankshot::python

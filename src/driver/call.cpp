#include "driver/call.hpp"

#include <exception>
#include <new>

#include "driver/checks/result_use.hpp"
#include "model/error.hpp"

namespace bankshot::driver {

void refuse(const std::string& message, const SourceLocation& place) {
  const std::scoped_lock lock(Context::mutex());
  if (Context* context = Context::existing()) context->flush_output();
  report::JournalWriter::from_environment().refuse(message, place);
}

void note_error_read(CUresult error) {
  if (error == CUDA_SUCCESS) return;
  const std::scoped_lock lock(Context::mutex());
  if (Context* context = Context::existing()) context->checks.on_error_read(error);
}

CUresult error_of_exception() {
  try {
    throw;
  } catch (const Failure& failure) {
    const bool is_abort = failure.error == CUDA_ERROR_ASSERT || failure.error == CUDA_ERROR_LAUNCH_FAILED;
    if (is_abort && is_compared(HostStack::here())) note_error_read(failure.error);
    return failure.error;
  } catch (const Error& error) {
    refuse(error.what(), error.place());
  } catch (const std::bad_alloc&) {
    refuse("this machine has run out of memory");
  } catch (const std::exception& error) {
    refuse(std::string("internal error: ") + error.what());
  }
}

}  // namespace bankshot::driver

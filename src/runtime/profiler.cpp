// CUPTI, for profilers such as PyTorch's. It says that it cannot start, and they then go on without a GPU's events.

#include "report/journal.hpp"
#include "runtime/abi.hpp"

namespace bankshot::runtime {

constexpr int not_initialised = 15;

BANKSHOT_EXPORT int cuptiSubscribe() {
  report::JournalWriter::from_environment().add_note(
      "There is no CUPTI here, so the program's profiler sees no kernels");
  return not_initialised;
}

BANKSHOT_EXPORT int cuptiGetResultString(int /*result*/, const char** text) {
  if (text != nullptr) *text = "CUPTI_ERROR_NOT_INITIALIZED";
  return 0;
}

#define UNAVAILABLE(name) \
  BANKSHOT_EXPORT int cupti##name() { return not_initialised; }

UNAVAILABLE(ActivityDisable)
UNAVAILABLE(ActivityEnable)
UNAVAILABLE(ActivityEnableCudaEventDeviceTimestamps)
UNAVAILABLE(ActivityEnableDriverApi)
UNAVAILABLE(ActivityEnableRuntimeApi)
UNAVAILABLE(ActivityFlushAll)
UNAVAILABLE(ActivityPopExternalCorrelationId)
UNAVAILABLE(ActivityPushExternalCorrelationId)
UNAVAILABLE(ActivityRegisterCallbacks)
UNAVAILABLE(ActivityRegisterTimestampCallback)
UNAVAILABLE(ActivitySetAttribute)
UNAVAILABLE(EnableCallback)
UNAVAILABLE(EnableDomain)
UNAVAILABLE(Finalize)
UNAVAILABLE(GetVersion)
UNAVAILABLE(Unsubscribe)

}  // namespace bankshot::runtime

#pragma once

namespace bankshot::report {

// Tells the journal whether this process has launches that wait in a queue. If it ends so, as by `_exit` or a crash,
// the report says that they were not checked.
void declare_backlog(bool has_one);

}  // namespace bankshot::report

#pragma once

namespace bankshot::report {

// Tells the journal whether this process has launches that wait in a queue. If it ends so, as by `_exit` or a crash,
// the report says that they were not checked.
void declare_backlog(bool has_one);

// From now on, tells the journal if this process crashes: its parent may never say so.
void declare_crashes();

}  // namespace bankshot::report

#pragma once

#include <memory>

#include "binary/declarations.hpp"
#include "model/launch_record.hpp"
#include "runner/program.hpp"
#include "source/code.hpp"

// What can be read of a program without running it.
namespace bankshot::repair {

// From a side compile with -G of each source that has device code. A prebuilt program has none.
binary::Declarations declarations_of(runner::Program& program);

// Its sources, and the headers of the user's that they include.
std::unique_ptr<source::Code> code_of(runner::Program& program);

// Of a launch's kernel. Null if it is not in those files, or cannot be told from its namesakes.
const source::Node* definition_of(const LaunchRecord& launch, const source::Code& code);

}  // namespace bankshot::repair

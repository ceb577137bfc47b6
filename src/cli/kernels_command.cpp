#include <cerrno>
#include <cstring>
#include <iostream>

#include "cli/command.hpp"
#include "model/text.hpp"
#include "ptx/parser.hpp"
#include "report/serial.hpp"

namespace bankshot::cli {
namespace {

std::string parameters_as_json(const ptx::Function& kernel) {
  std::string list;
  for (const ptx::Variable& parameter : kernel.parameters) {
    list += format(R"({}{{"type": "{}", "bytes": {}}})", list.empty() ? "" : ", ",
                   parameter.type ? ptx::name_of(*parameter.type) : "", parameter.bytes);
  }
  return format("[{}]", list);
}

class KernelsCommand : public Command {
 public:
  Usage usage() override {
    return {"kernels",
            "List the kernels of a PTX file with their parameters, as JSON",
            "bankshot kernels matmul.ptx",
            {{"FILE", "", "The PTX", &file_}}};
  }

  int run() override {
    const auto text = toolchain::read_file(file_);
    if (!text) throw Error(format("cannot read {}: {}", file_, std::strerror(errno)));
    std::string members;
    for (const ptx::Unit unit = ptx::parse_unit(*text); const ptx::Function& function : unit.functions) {
      if (!function.kernel) continue;
      members += format("{}{}: {}", members.empty() ? "" : ",\n ", report::to_json(std::string(function.name)),
                        parameters_as_json(function));
    }
    std::cout << '{' << members << "}\n";
    return 0;
  }

 private:
  std::string file_;
};

}  // namespace

std::unique_ptr<Command> make_kernels_command() { return std::make_unique<KernelsCommand>(); }

}  // namespace bankshot::cli

#include "fuzz/fuzzer.hpp"
#include "ptx/control_flow.hpp"
#include "ptx/linkage.hpp"
#include "ptx/parser.hpp"
#include "ptx/scopes.hpp"

void bankshot::read_input(std::string_view text) {
  const ptx::Linkage linkage({ptx::parse_unit(text)});
  for (const ptx::LinkedFunction& function : linkage.functions()) {
    const ptx::Body body = ptx::parse_body(*function.syntax);
    ptx::order_for_reconvergence(body, ptx::Scopes(*function.syntax, body));
  }
}

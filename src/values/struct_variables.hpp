#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/kernel_info.hpp"
#include "values/struct_layout.hpp"

namespace bankshot::values {

// Memory that a declaration gives a name, seen as one type, or as several in a row.
struct StructVariable {
  // `pointed_to` is by a parameter of the kernel, and `device` includes constants.
  enum class Home : std::uint8_t { shared, dynamic_shared, pointed_to, parameter, device, local };

  Home home = Home::local;
  std::string_view name{};
  std::size_t parameter = 0;
  std::string prefix{};  // of its members, as the user would write them: "tile."
  Tokens type{};         // none if the source does not say
  const NameScope* scope = nullptr;
};

// What an expression such as `tile.keys[i]` reaches.
struct Mention {
  const StructVariable* variable = nullptr;    // null for a pointer that could lead anywhere
  std::string path{};                          // "stages.keys"
  std::optional<std::size_t> indexed_until{};  // the length of the path at the last subscript
  bool may_go_on = false;                      // it takes an address from which to walk over the rest
  bool at_start = true;                        // of the variable
};

// Follows the names of one kernel's source to their variables: through references and pointers that are set once,
// casts of a whole buffer, and the calls of inlined functions.
class StructVariables {
 public:
  using Frames = std::span<const Frame>;  // innermost first

  StructVariables(const KernelInfo& kernel, SourceTexts& sources);

  // Those of the statements on a line of the first frame's function.
  std::vector<Mention> mentions_at(Frames frames, int line);
  bool has_choice(const Frame& frame, int first_line, int last_line);
  // Null unless it is a struct whose members are known.
  const StructLayout* layout_of(const StructVariable& variable);

 private:
  using Function = SourceText::Function;

  struct Names {
    NameScope scope{};
    std::size_t parameters = 0;  // the first declarations
    bool is_kernel = false;
  };

  const Function* function_of(const Frame& frame);
  const Names& names_in(const Function& function);
  const StructVariable* keep(const ptx::Token* key, const StructVariable& variable);

  std::vector<Mention> follow_chain(Tokens tokens, std::size_t& index, Frames frames);
  std::vector<Mention> follow_name(std::string_view name, Frames frames);
  std::vector<Mention> follow_declared(const Declaration& declaration, const Function& function, Frames frames);
  std::vector<Mention> follow_pointer(Tokens expression, Frames frames, std::string_view alias);
  std::vector<Mention> follow_calls(const Function& function, Frames frames, std::optional<std::size_t> argument);

  const KernelInfo& kernel_;
  SourceTexts& sources_;
  StructLayouts layouts_;
  std::vector<ptx::Token> kernel_name_;
  std::map<const Function*, Names> names_;
  std::map<std::pair<const ptx::Token*, std::string_view>, StructVariable> variables_;
  std::map<const StructVariable*, std::optional<StructLayout>> known_layouts_;
  const NameScope file_scope_;
  int steps_ = 0;  // left for the present expression
};

// The user's files that a kernel has sites in.
std::vector<std::string> own_files_of(const KernelInfo& kernel);

// Whether the name at `index` is given another value there, or its address is taken.
enum class Change : std::uint8_t { none, moved, replaced };
Change change_at(Tokens tokens, std::size_t index);

}  // namespace bankshot::values

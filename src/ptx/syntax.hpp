#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/dim3.hpp"
#include "model/site.hpp"
#include "ptx/type.hpp"

// The syntax tree. Its string views point into the PTX text, which must outlive it.
namespace bankshot::ptx {

struct Literal {
  enum class Kind : std::uint8_t { integer, f32, f64 };

  Kind kind = Kind::integer;
  std::uint64_t bits = 0;

  // The bits that this literal stands for in an operand or initialiser of that type.
  std::uint64_t as(Type type) const;
};

struct Operand {
  enum class Kind : std::uint8_t {
    name,     // %r1, !%p1, -%r1, tile+16, _
    literal,  // 4, 0f3F800000
    address,  // [%rd1+8], [map, {%r1, %r2}]: what stands between the commas is in `elements`
    vector,   // {%r1, %r2}
    pair,     // %r1|%p1
    list,     // (param0, param1) in a call
  };

  Kind kind = Kind::literal;
  bool negated = false;
  std::string_view name{};
  Literal literal{};  // for a name, the offset added to it
  std::vector<Operand> elements{};
};

// The address of a symbol, or one byte of it, within an initialiser.
struct Relocation {
  std::uint64_t offset = 0;
  std::string_view symbol{};
  std::uint64_t addend = 0;
  int first_byte = 0;
  int bytes = 8;
};

struct Variable {
  std::string_view name{};
  Space space = Space::global;
  std::uint32_t alignment = 1;
  std::uint64_t bytes = 0;
  bool external = false;
  bool visible = false;  // to other units
  bool managed = false;
  std::vector<std::uint8_t> initial{};  // may be shorter than the variable; the rest is zero
  std::vector<Relocation> relocations{};
  int scope = 0;
  std::optional<Type> type{};  // of a scalar; none for an array or a vector
};

// `.reg .b32 name;` has count 0, and `.reg .b32 %r<9>;` count 9.
struct Registers {
  std::string_view name{};
  Type type = Type::b32;
  std::uint64_t count = 0;
  int vector_size = 1;
  int scope = 0;
};

// A .loc directive.
struct Position {
  int file = 0;
  int line = 0;
  int column = 0;
  int inlined_at = -1;          // an index into Body::positions
  std::string_view function{};  // of an inlined position: the label of its name in .debug_str
};

struct Statement {
  std::string opcode{};  // with its modifiers: "ld.shared.v4.f32"
  std::optional<Operand> guard{};
  std::vector<Operand> operands{};
  int line = 0;       // in the PTX text
  int position = -1;  // an index into Body::positions
  int scope = 0;

  std::string_view mnemonic() const { return std::string_view(opcode).substr(0, opcode.find('.')); }
};

struct Label {
  std::string_view name{};
  int scope = 0;
  std::size_t statement = 0;
  std::vector<std::string_view> targets{};  // when it names a .branchtargets list
};

struct Body {
  std::vector<int> enclosing_scope{-1};  // of each { } scope; scope 0 is the function's
  std::vector<Registers> registers{};
  std::vector<Variable> variables{};
  std::vector<Label> labels{};
  std::vector<Position> positions{};
  std::vector<Statement> statements{};
};

struct Function {
  std::string_view name{};
  bool kernel = false;
  bool visible = false;
  std::vector<Variable> results{};
  std::vector<Variable> parameters{};
  std::optional<Dim3> max_block{};
  std::optional<Dim3> required_block{};
  std::optional<Dim3> required_cluster{};
  std::optional<int> max_cluster_blocks{};
  bool explicit_cluster = false;

  // Programs hold many kernels that they never launch, so a body is parsed only when it is needed.
  std::string_view body_text{};
  int body_line = 0;
  std::string refusal{};  // why its heading cannot be understood, if so
};

struct Unit {
  int target = 0;      // 90 for sm_90 and sm_90a
  bool debug = false;  // compiled with -G, so ptxas does not optimise it
  std::vector<Variable> variables{};
  std::vector<Function> functions{};  // definitions only
  std::map<std::string_view, std::string_view> aliases{};
  std::map<int, std::string> files{};
  std::map<std::string_view, std::string_view> sections{};  // the text of each, braces included, by its name
};

}  // namespace bankshot::ptx

#include "ptx/parser.hpp"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "model/error.hpp"
#include "ptx/control_flow.hpp"
#include "ptx/linkage.hpp"

namespace bankshot::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string header = ".version 9.0\n.target sm_90a\n.address_size 64\n";

struct Kernel {
  explicit Kernel(const std::string& statements) : text(header + ".entry k() {\n" + statements + "\n}") {}

  const std::string text;
  const Unit unit = parse_unit(text);
  const Body body = parse_body(unit.functions.at(0));
  const Scopes scopes{unit.functions[0], body};
};

std::string error_of(const std::string& statements) {
  try {
    const Kernel kernel(statements);
    order_for_reconvergence(kernel.body, kernel.scopes);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Parser, ReadsVariablesAndTheirInitialisers) {
  const std::string text = header + R"(.visible .global .align 8 .u64 pointers[2] = {generic(table)+4, 258};
                                       .const .f32 half = 0.5; .global .u8 packed[] = {7, 0xFF00(table)};
                                       .extern .shared .align 16 .b8 dynamic[];
                                       .file 1 "/a b/\344\270\255\"q\".cu")";
  const Unit unit = parse_unit(text);
  EXPECT_EQ(unit.target, 90);
  EXPECT_EQ(unit.files.at(1), "/a b/中\"q\".cu");
  ASSERT_EQ(unit.variables.size(), 4);
  EXPECT_EQ(unit.variables[0].initial.at(9), 1);
  EXPECT_EQ(unit.variables[0].relocations.at(0).addend, 4);
  EXPECT_THAT(unit.variables[1].initial, ElementsAre(0, 0, 0, 0x3f));
  EXPECT_EQ(unit.variables[2].bytes, 2);
  EXPECT_EQ(unit.variables[2].relocations.at(0).first_byte, 1);
  EXPECT_TRUE(unit.variables[3].external);
}

TEST(Parser, ReadsEveryFormOfOperand) {
  const Kernel kernel(
      "/* a\n comment */ @!%p1 op.shared::cta.v2 {%r1, _}, %r2|%p2, [%rd1+-8], [map, {0x10, 010}], (1<<4)+2*3, "
      "-0f3F800000;");
  const Statement& statement = kernel.body.statements.at(0);
  EXPECT_EQ(statement.opcode, "op.shared::cta.v2");
  EXPECT_EQ(statement.line, 6);
  EXPECT_TRUE(statement.guard->negated);
  const auto& operands = statement.operands;
  ASSERT_EQ(operands.size(), 6);
  EXPECT_EQ(operands[0].elements.at(1).name, "_");
  EXPECT_EQ(operands[1].kind, Operand::Kind::pair);
  EXPECT_EQ(static_cast<std::int64_t>(operands[2].elements.at(0).literal.bits), -8);
  EXPECT_EQ(operands[3].elements.at(1).elements.at(1).literal.bits, 8);
  EXPECT_EQ(operands[4].literal.bits, 22);
  EXPECT_EQ(operands[5].literal.as(Type::f64), 0xbff0000000000000);
}

TEST(Parser, FollowsChainsOfInlinedCalls) {
  const Kernel kernel(R"(.loc 1 12 3
                         .loc 2 80 5, function_name $a, inlined_at 1 12 3
                         .loc 3 7 1, function_name $b, inlined_at 2 80 5
                         .loc 1 0 0
                         ret;)");
  std::vector<int> lines;
  for (int at = kernel.body.statements.at(0).position; at >= 0; at = kernel.body.positions[at].inlined_at)
    lines.push_back(kernel.body.positions[at].line);
  EXPECT_THAT(lines, ElementsAre(7, 80, 12));
}

TEST(Parser, NamesTheLineOfWhatItRefuses) {
  EXPECT_THAT(error_of("ret;\nadd.s32 %r1, , 1;"), HasSubstr("PTX line 6: expected a number, not `,`"));
  EXPECT_THAT(error_of("bra nowhere;"), HasSubstr("PTX line 5: there is no label `nowhere`"));
  EXPECT_THAT(error_of("mov.u32 %r1, 1/0;"), HasSubstr("divided by zero"));
  EXPECT_THAT(error_of(".local .b8 huge[99999999999][99999999999];"), HasSubstr("a whole number up to"));
  EXPECT_THAT(error_of(std::string(5000, '{') + std::string(5000, '}')), HasSubstr("nested more than 256 deep"));
  EXPECT_THAT(error_of("mov.u32 %r1, " + std::string(5000, '-') + "1;"), HasSubstr("nested more than 256 deep"));
  EXPECT_THAT(error_of("{ ret;"), HasSubstr("never closed"));
}

TEST(Scopes, InnerNamesHideOuterOnes) {
  const Kernel kernel(".reg .b32 %r<4>; .reg .v2 .f32 v; { .reg .pred %r1; ret; }");
  EXPECT_EQ(kernel.scopes.find_register("%r1", 0)->declaration->type, Type::b32);
  EXPECT_EQ(kernel.scopes.find_register("%r1", 1)->declaration->type, Type::pred);
  EXPECT_EQ(kernel.scopes.find_register("v.y", 1)->index, 1);
  EXPECT_FALSE(kernel.scopes.find_register("%r4", 1));
  EXPECT_FALSE(kernel.scopes.find_register("v.z", 1));
}

TEST(Linkage, PrefersAUnitsOwnNamesAndSharesVisibleOnes) {
  const std::string first = header + ".global .u32 own; .visible .global .u32 exported;";
  const std::string second = header + ".global .u32 own; .extern .global .u32 exported;";
  const Linkage linkage({parse_unit(first), parse_unit(second)});
  EXPECT_NE(linkage.find_variable("own", 0), linkage.find_variable("own", 1));
  EXPECT_EQ(linkage.find_variable("exported", 0), linkage.find_variable("exported", 1));
  EXPECT_FALSE(linkage.find_variable("exported", 1)->external);
}

TEST(ControlFlow, BringsAColdBlockBackBeforeItsJoin) {
  const Kernel kernel("@p bra cold; join: ret; cold: op; bra join;");
  std::vector<std::size_t> starts;
  for (const BasicBlock& block : order_for_reconvergence(kernel.body, kernel.scopes)) starts.push_back(block.begin);
  EXPECT_THAT(starts, ElementsAre(0, 2, 1));
}

// Register allocation and reconvergence both rest on this, for any graph at all.
TEST(ControlFlow, EveryBackEdgeSpansAWholeLoop) {
  std::mt19937 random(1);
  for (int graph = 0; graph < 300; ++graph) {
    const unsigned size = random() % 14 + 1;
    std::string statements;
    for (unsigned block = 0; block < size; ++block)
      statements += "L" + std::to_string(block) + (random() % 4 == 0 ? ": bra L" : ": @p bra L") +
                    std::to_string(random() % size) + ";\n";
    const Kernel kernel(statements);
    const auto blocks = order_for_reconvergence(kernel.body, kernel.scopes);
    ASSERT_EQ(blocks.at(0).begin, 0) << statements;

    std::vector<int> loops_around(blocks.size());
    for (int from = 0; from < std::ssize(blocks); ++from) {
      std::set<int> successors(blocks[from].targets.begin(), blocks[from].targets.end());
      if (blocks[from].next != BasicBlock::none) successors.insert(blocks[from].next);
      for (const int to : successors)
        for (int inside = to; inside <= from; ++inside) ++loops_around[inside];
    }
    for (std::size_t block = 0; block < blocks.size(); ++block)
      ASSERT_EQ(loops_around[block], blocks[block].loop_depth) << statements;
  }
}

}  // namespace
}  // namespace bankshot::ptx

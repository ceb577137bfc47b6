#include "cli/inquiry.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "model/text.hpp"
#include "repair/project.hpp"
#include "report/layout.hpp"
#include "toolchain/tools.hpp"

namespace bankshot::cli {
namespace {

constexpr std::size_t most_digits = 15;
constexpr std::size_t most_subscripts = 8;
constexpr std::int64_t most_elements = std::int64_t{1} << 48;
constexpr std::size_t most_listed = 24;

bool is_number(const std::string& word) {
  return !word.empty() && word.size() <= most_digits && word.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

SourceLocation parse_place(const std::string& word) {
  const std::size_t colon = word.rfind(':');
  const std::string digits = colon == std::string::npos ? "" : word.substr(colon + 1);
  if (!is_number(digits) || digits.size() > 9)
    throw Error(format("`{}` does not name a line, as transpose.cu:20 does", word));
  return {word.substr(0, colon), std::stoi(digits)};
}

SourceLocation as_compiled(const SourceLocation& place) {
  constexpr int longest_statement = 80;
  report::Sources sources;
  const auto code = [&](int line) {
    return sources.line(place.file, line).substr(0, sources.line(place.file, line).find("//"));
  };
  const std::string_view first = code(place.line);
  int last = place.line;
  if (first.substr(std::min(first.find_first_not_of(" \t"), first.size())).starts_with("asm"))
    while (last < place.line + longest_statement &&
           !code(last).substr(0, code(last).find_last_not_of(" \t") + 1).ends_with(");"))
      ++last;
  return {fs::absolute(place.file), last == place.line + longest_statement ? place.line : last};
}

std::optional<std::uint64_t> parse_number(const std::string& word, std::string_view option) {
  if (word.empty()) return std::nullopt;
  if (!is_number(word)) throw Error(format("{} takes a number from 0 up, not `{}`", option, word));
  return std::stoull(word);
}

ArrayView parse_element(const std::string& word) {
  const std::size_t open = std::min(word.find('['), word.size());
  ArrayView element{word.substr(0, open)};
  std::string rest = word.substr(open);
  std::erase(rest, ' ');
  for (char opener = '['; !rest.empty();) {
    const std::size_t end = rest.find_first_of("],");
    const std::string digits = end == std::string::npos || end == 0 ? "?" : rest.substr(1, end - 1);
    if (rest.front() != opener || !(digits.empty() || is_number(digits)) || element.extents.size() == most_subscripts)
      throw Error(format("`{}` is not a name with subscripts from 0 up, as c[3][5] is", word));
    element.extents.push_back(digits.empty() ? -1 : std::stoll(digits));
    opener = '[';
    if (rest[end] == ',') rest[end] = '[';
    rest.erase(0, rest[end] == ']' ? end + 1 : end);
  }
  return element;
}

std::vector<ArrayView> parse_declarations(const std::vector<std::string>& words) {
  std::vector<ArrayView> declarations;
  for (const std::string& word : words) {
    ArrayView& view = declarations.emplace_back(parse_element(word));
    if (const std::size_t space = view.name.rfind(' '); space != std::string::npos) {
      const Elements elements = elements_named(view.name.substr(0, space));
      if (elements.type == ElementType::unknown || elements.count != 1)
        throw Error(format("`{}` is not a type such as half, bfloat16, float, double, fp8_e4m3, int8 or int",
                           view.name.substr(0, space)));
      view.type = elements.type;
      view.name.erase(0, space + 1);
    }
    if (!view.extents.empty() && view.extents.front() < 0) view.extents.front() = 0;
    std::int64_t row = 1;
    for (std::size_t axis = 1; axis < view.extents.size(); ++axis) {
      if (view.extents[axis] <= 0 || view.extents[axis] > most_elements / row)
        throw Error(format("--as takes a declaration such as 'half a[][64]', not `{}`", word));
      row *= view.extents[axis];
    }
  }
  return declarations;
}

void choose_program(runner::ProgramOptions& program, std::vector<std::string> words, const std::string& file) {
  const auto is_script = [](const std::string& word) { return word.ends_with(".py"); };
  if (words.empty() && is_script(file)) words = {file};
  if (words.size() == 1 && is_script(words.front()) && access(words.front().c_str(), X_OK) != 0) {
    if (access(words.front().c_str(), R_OK) != 0) throw Error(format("cannot read {}", words.front()));
    program.arguments.insert(program.arguments.begin(), words.front());
    words = {toolchain::find_on_path("python").empty() ? "python3" : "python"};
  }
  const bool has_program = words.size() == 1 && !toolchain::is_source(words[0]) &&
                           (access(words[0].c_str(), X_OK) == 0 || runner::is_command(words[0]));
  const bool is_named =
      std::ranges::any_of(words, [&](const auto& word) { return toolchain::is_same_file(word, file); });
  if (toolchain::is_source(file) && !has_program && !is_named) words.insert(words.begin(), file);
  if (words.empty() && file.empty())
    throw Error("the program is missing: name its .cu files, or a command, after the element");
  if (words.empty()) throw Error(format("{} is not a whole program: name the .cu files after it", file));
  program.inputs = std::move(words);
  if (!runner::is_command(program.inputs.front())) adopt_project(program);
}

std::string list_of(std::span<const SourceLocation> lines, const std::string& file) {
  std::set<std::pair<std::string, int>> places;
  for (const SourceLocation& line : lines)
    places.emplace(toolchain::is_same_file(line.file, file) ? "" : report::short_path(line.file) + ':', line.line);
  std::string text;
  std::size_t listed = 0;
  for (const auto& [prefix, number] : places) {
    if (listed++ == most_listed) return text + ", ...";
    text += format("{}{}{}", text.empty() ? "" : ", ", prefix, number);
  }
  return text;
}

std::string Reply::title() const {
  return format("launch {} of `{}`", answer.launch, report::short_name(launch.kernel));
}

Inquirer::Inquirer(runner::ProgramOptions options) : options_(std::move(options)), name_(options_.inputs.front()) {
  if (runner::is_command(name_) && !options_.arguments.empty()) name_ += ' ' + options_.arguments.front();
  options_.checks.clear();
  options_.run.checks.emplace();
}

void Inquirer::ask(const inquiry::Question& question, const std::function<void(Reply&&)>& take) {
  runner::ProgramOptions options = options_;
  options.run.inquiry = pack(question);
  if (question.topic != inquiry::Topic::writers) {
    options.run.stop_after = 1;
    options.run.all_patterns = true;
  }
  const repair::InputReplay::Feed feed(input_);
  const report::Report report = program_.emplace(std::move(options)).run({.input = feed.path(), .output = "/dev/null"});

  std::vector<std::string> kernels;
  bool has_answer = false;
  const auto refuse_unsupported = [](const Finding& finding) {
    if (finding.kind == FindingKind::unsupported) throw Error(finding.message, finding.source);
  };
  const auto on_launch = [&](LaunchRecord&& launch) {
    std::ranges::for_each(launch.findings, refuse_unsupported);
    kernels.push_back(report::short_name(launch.kernel));
    if (const std::uint64_t most = options_.run.sample_blocks; most != 0 && launch.grid.volume() > most)
      sampling_ = format("--sample ran only {} of a launch's {} blocks: leave it out", with_commas(most),
                         with_commas(launch.grid.volume()));
    if (launch.answer.empty()) return;
    inquiry::Answer answer = inquiry::answer_in(launch.answer);
    if (!answer.is_to_question) return;
    has_answer = true;
    take({std::move(launch), std::move(answer)});
  };
  report::read_journal(report.journal, {.on_launch = on_launch, .on_finding = refuse_unsupported}, report.host_frames);
  if (has_answer) return;

  if (kernels.empty())
    throw Error(format("the program launched no kernel, and exited with status {}", report.ending.exit_code));
  std::string launches;
  std::size_t listed = 0;
  for (std::size_t first = 0, end = 0; first < kernels.size() && listed++ < most_listed; first = end) {
    while (end < kernels.size() && kernels[end] == kernels[first]) ++end;
    launches += format("{}{}{} `{}`", first == 0 ? "" : ", ", first, end - first == 1 ? "" : format("..{}", end - 1),
                       kernels[first]);
  }
  throw Error(format("there is no such launch; the program made {}: {}{}", report::launch_count(kernels.size()),
                     launches, listed > most_listed ? ", ..." : ""));
}

repair::SharedNames Inquirer::shared_names(Reply& reply, std::span<const ArrayView> declared) {
  const std::vector<SharedArray>& arrays = reply.answer.shared_arrays;
  const bool has_static = std::ranges::count(arrays, false, &SharedArray::dynamic) != 0;
  const bool has_dynamic = std::ranges::count(arrays, true, &SharedArray::dynamic) != 0;
  const auto code = has_dynamic ? repair::code_of(*program_) : std::make_unique<source::Code>();
  for (Finding& finding : reply.launch.findings)
    repair::name_tile_in(finding, reply.launch, [&]() -> const auto& { return *code; });
  repair::SharedNames names(reply.launch, arrays,
                            has_static ? repair::declarations_of(*program_) : binary::Declarations(), *code);
  for (const ArrayView& view : reply.answer.arrays)
    if (view.begin == 0) names.declare(view);
  for (const ArrayView& view : declared) {
    if (names.declare(view) || std::ranges::count(reply.answer.arrays, view.name, &ArrayView::name) != 0) continue;
    std::string known = names.list();
    for (const ArrayView& array : std::span(reply.answer.arrays).first(reply.answer.parameters))
      known += format("{}{}", known.empty() ? "" : ", ", array.name);
    throw Error(format("--as names `{}`, but {} has only {}", view.name, reply.title(), known));
  }
  return names;
}

}  // namespace bankshot::cli

// write-programs FIRST_SEED COUNT FILE: writes random kernels as C++. Each has one right result, and whatever can go
// wrong in one is an index of a buffer, which the simulator sees too.
#include <fmt/format.h>

#include <array>
#include <fstream>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace {

class Writer {
 public:
  explicit Writer(unsigned seed) : random_(seed), is_grid_(seed % 3 == 0), can_fault_(pick(5) == 0) {}

  [[nodiscard]] bool is_grid() const { return is_grid_; }

  std::string launch() {
    const std::string type = one_of({"int", "unsigned", "std::size_t", "long"});
    const std::string start =
        is_grid_ ? fmt::format(R"(device.launch(grid, [=](Item item) {{
const {0} x = item.local.x, y = item.local.y, items = item.group_size.x * item.group_size.y;
const {0} rank = y * item.group_size.x + x, i = item.group.x * items + rank;
auto& tile = item.shared<std::array<u32, 80>>();
tile[rank] = i;
const u32 g = item.group.x;
)",
                               type)
                 : fmt::format(
                       "const {0} width = grid.group_size.x;\ndevice.for_each(grid.group_size, [=]({0} x, {0} y) {{\n"
                       "const {0} i = y * width + x;\nconst u32 g = 1;\n",
                       type);
    return fmt::format(
        "{}u32 v0 = i, v1 = d.b, v2 = 0;\nstd::array<u32, 5> own{{}};\n{}d.out[4 * i] += v0 ^ v1 ^ v2 ^ own[v0 % "
        "5];\n}});\n",
        start, statements(4 + pick(4), true));
  }

 private:
  unsigned pick(std::size_t count) { return random_() % count; }
  std::string one_of(const std::vector<std::string>& choices) { return choices[pick(choices.size())]; }
  std::string variable() { return fmt::format("v{}", pick(3)); }
  std::string counter() { return counters_.empty() ? "d.a" : one_of(counters_); }

  static std::string fill(std::string_view form, const std::array<std::string, 4>& parts) {
    return fmt::format(fmt::runtime(form), parts[0], parts[1], parts[2], parts[3]);
  }

  /// Below 1,500, unless it is meant to fault.
  std::string index(unsigned depth) {
    if (can_fault_ && pick(6) == 0) {
      return fill(one_of({"i - 1", "4 * i + 200 * {0}", "short({1})", "int(x) - d.a", "i + (u64({1} % 9 == 0) << 62)"}),
                  {counter(), variable()});
    }
    return fill(one_of({"i", "i + {0}", "3 * i + {3}", "x + 150 * {0}", "1499 - i", "i / 2", "y", "{0}", "u8(i + {0})",
                        "short(x) + d.a", "std::clamp(int(i) - {0}, 0, 99)", "std::min<u64>(i + {3}, 120)",
                        "std::max(int(x) - 2, 0)", "{1} % 1500", "{2} & 1023", "long({1} >> 23) + i"}),
                {counter(), variable(), depth == 0 ? variable() : value(depth - 1), std::to_string(pick(3))});
  }

  /// A `u32`.
  std::string value(unsigned depth = 2) {
    if (depth == 0 || pick(5) == 0) {
      return fill(one_of({"{0}", "{0}", "u32(i)", "u32(x)", "d.b", "u32({1})", "{2}u", "own[{0} % 5]"}),
                  {variable(), counter(), std::to_string(pick(300))});
    }
    if (pick(4) == 0) return fill("u32(d.{}[{}])", {one_of({"words", "bytes", "shorts"}), index(depth - 1)});
    return fill(
        one_of({"({0} + {1})", "({0} - {1})", "({0} * {1})", "({0} ^ {1})", "({0} & {1})", "({0} >> {1} % 32)",
                "({0} << {1} % 32)", "({0} / ({1} | 1))", "u32(int({0}) % int({1} % 50 + 1))", "u32(int({0}) / 7)",
                "u32(int({0}) >> 5)", "u32(std::int8_t({0}))", "u32(u8({0}) + u8({1})) / 2",
                "u32(short({0}) * short({1}))", "u32(u64({0}) * {1} >> 29)", "std::min({0}, {1})",
                "u32(std::max(int({0}), int({1})))", "u32(float(u8({0})) * 0.75f)", "({0} < {1} ? {2} : 3u)"}),
        {value(depth - 1), value(depth - 1), value(depth - 1)});
  }

  std::string condition() {
    return fill(one_of({"{0} % 3 == 0", "int({0}) < int({1})", "x < 5", "i % 2 == 0", "{2} > 1",
                        "x + 1 < 20 && {0} > {1}", "y == 1 || ({0} & 8) != 0"}),
                {value(1), value(1), counter()});
  }

  std::string loop(bool together) {
    const std::string k = fmt::format("k{}", counters_.size());
    const std::string turns =
        together ? one_of({"3", "d.a", "(g + 1)"}) : one_of({"4", "d.a", "x % 4", value(1) + " % 5"});
    const std::string head =
        fill(one_of({"for ({0} {1} = 0, end = {2}; {1} < end; ++{1})", "for ({0} {1} = {2}; {1} > 0; --{1})"}),
             {one_of({"int", "unsigned", "u8", "long", "std::size_t"}), k, "u32(" + turns + ")"});
    counters_.push_back("int(" + k + ")");
    const bool outer = std::exchange(can_leave_loop_, !together);
    const std::string body = statements(1 + pick(3), together);
    can_leave_loop_ = outer;
    counters_.pop_back();
    return fmt::format("{} {{\n{}}}\n", head, body);
  }

  std::string meeting() {
    return fill(
        one_of(
            {"item.barrier();\ntile[rank] = {1};\nitem.barrier();\n{0} += tile[(rank + 1) % items];\nitem.barrier();\n",
             "{0} ^= item.group_sum({1});\n", "{0} += item.group_exclusive_sum({1});\n",
             "{0} += item.group_reduce({1}, [](u32 p, u32 q) {{ return std::max(p, q); }});\n"}),
        {variable(), value(1)});
  }

  /// `together` says that all the group's running items get here at once.
  std::string statement(bool together) {
    const auto body = [&](bool all) { return statements(1 + pick(2), all); };
    const bool stays_together = together && is_grid_ && pick(2) == 0;
    switch (pick(depth_ < 3 ? 12 : 7)) {
      case 0: return fill("d.out[4 * i + {}] += {};\n", {one_of({"1", "2", variable() + " % 4"}), value()});
      case 1:
        return fill(one_of({"own[{0} % 5] = {1};\n", "own[{0} % 5] += {1};\n", "atomic_add(d.sums[{0} % 8], {1});\n"}),
                    {variable(), value()});
      case 2:
        return fill("if ({}) {};\n", {condition(), can_leave_loop_ ? one_of({"break", "continue", "break", "return"})
                                                                   : one_of({"return", "v2 += 5"})});
      case 3:
      case 4: return together && is_grid_ ? meeting() : fill("{} += {};\n", {variable(), value()});
      case 5:
      case 6: return fill("{0} = {0} * 3 + {1};\n", {variable(), value()});
      case 7:
      case 8: return loop(stays_together);
      case 9:
        return fill("switch ({} % 4) {{\ncase 0: {{\n{}}}\ncase 1: {{\n{}break;\n}}\ndefault: {{\n{}}}\n}}\n",
                    {value(1), body(false), body(false), body(false)});
      default:
        return fill("if ({}) {{\n{}}} else {{\n{}}}\n",
                    {stays_together ? one_of({"g == 0", "d.a > 2"}) : condition(), body(stays_together),
                     pick(2) == 0 ? body(stays_together) : ""});
    }
  }

  std::string statements(unsigned count, bool together) {
    std::string text;
    ++depth_;
    for (; count > 0; --count) text += statement(together);
    --depth_;
    return text;
  }

  std::mt19937 random_;
  bool is_grid_;
  bool can_fault_;
  bool can_leave_loop_ = false;
  unsigned depth_ = 0;
  std::vector<std::string> counters_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return fmt::print(stderr, "usage: write-programs FIRST_SEED COUNT FILE\n"), 2;
  const unsigned first = std::stoul(argv[1]);
  std::ofstream out(argv[3]);
  out << "#include \"random_programs.hpp\"\n\nnamespace dc::test {\n"
         "using u8 = std::uint8_t;\nusing u32 = std::uint32_t;\nusing u64 = std::uint64_t;\n\nconst RandomProgram "
         "programs[] = {\n";
  for (unsigned seed = first; seed < first + std::stoul(argv[2]); ++seed) {
    Writer writer(seed);
    out << fmt::format("{{{}, {}, [](const Device& device, const RandomData& d, const Grid& grid) {{\n{}}}}},\n\n",
                       seed, writer.is_grid(), writer.launch());
  }
  out << "};\n\nstd::span<const RandomProgram> random_programs() { return programs; }\n}\n";
  return out.flush() ? 0 : 1;
}

// Random IR, which reaches corners of the lowering and the printer that the importer's seldom does.
#include <cstring>

#include "conformance.hpp"
#include "ir/text.hpp"
#include "random_kernel.hpp"

namespace dc::test {
namespace {

/// Launches IR as if the plugin had embedded it.
Workload run(const Device& device, const ir::Function& fn, Workload work, std::uint32_t seed) {
  const std::string text = ir::print(fn);
  const std::array<abi::Root, 2> roots{{{0, 4, 4, 1, 0, "in"}, {32, 4, 4, 1, 1, "out"}}};
  const std::vector<abi::Site> sites(fn.sites.size(), {abi::SiteKind::failure, "a fault", "", "random", 1});
  abi::KernelImage image{};
  image.version = abi::version;
  image.flags = fn.kind == ir::Kind::Grid ? abi::grid_kernel : 0;
  image.hash = {seed, std::hash<std::string>()(text)};
  image.name = fn.name.c_str();
  image.argument_bytes = fn.argument_bytes;
  image.root_count = roots.size();
  image.roots = roots.data();
  image.site_count = sites.size();
  image.sites = sites.data();
  image.checked_ir = image.fast_ir = text.c_str();
  image.guard = [](const abi::Launch*, const abi::Box*) { return false; };

  const Buffer input(work.input);
  const Buffer output(work.output);
  std::memcpy(work.arguments.data(), &input.handle(), sizeof input.handle());
  std::memcpy(&work.arguments[4], &output.handle(), sizeof output.handle());
  struct Launcher : Stream {
    using Stream::target;
  } launcher{device};
  const Grid grid{std::make_from_tuple<Extent>(work.extent), std::make_from_tuple<Extent>(work.group_size)};
  detail::launch_grid(launcher.target(), {&image, nullptr}, work.arguments.data(), grid);
  try {
    work.output = output.to_vector();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::fault) throw;
    work.faulted = true;
  }
  return work;
}

TEST_P(Conformance, RandomIrAgreesWithTheInterpreter) {
  DC_SKIP_IF(info().capabilities.host_memory, "a compiler at run time");
  DC_NEEDS(f64);
  for (const std::uint32_t seed : seeds(24)) {
    const ir::Kind kind = seed % 3 == 0 ? ir::Kind::ForEach : ir::Kind::Grid;
    const ir::Function fn = random_kernel(seed, kind);
    Workload expected(seed, kind);
    const Workload got = run(device(), fn, expected, seed);
    expected.interpret(fn, info().subgroup_size);
    EXPECT_EQ(got.faulted, expected.faulted) << "seed " << seed;
    EXPECT_TRUE(expected.faulted || same(got.output, expected.output)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace dc::test

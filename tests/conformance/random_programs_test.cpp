#include "random_programs.hpp"

#include "conformance.hpp"

namespace dc::test {
namespace {

template <class T>
Buffer<T> random_buffer(std::size_t count, unsigned seed) {
  const std::vector<int> values = random_ints(count + 1, -40'000, 40'000, seed);
  return Buffer(std::vector<T>(values.begin(), values.end())).slice(seed % 2, count);
}

/// What a program leaves in memory, or nothing if it faults.
std::optional<std::vector<std::uint32_t>> outcome(const Device& device, const RandomProgram& program,
                                                  unsigned variant) {
  const unsigned seed = (2 * program.seed) + variant;
  const std::vector<int> picks = random_ints(4, 0, 1000, seed);
  const Extent size = program.is_grid ? Extent{1 + (picks[0] % 40), 1 + (picks[1] % 2)}
                                      : Extent{1 + (picks[0] % 150), 1 + (picks[1] % 3)};
  const Grid grid{.groups = {program.is_grid ? 2 : 1}, .group_size = size};
  const Buffer<std::uint32_t> all(8 + (4 * grid.groups.x * size.x * size.y));
  program.launch(device,
                 {random_buffer<std::int32_t>(1500, seed), random_buffer<std::uint8_t>(1501, seed + 1),
                  random_buffer<std::int16_t>(1502, seed + 2), all.slice(8, all.size() - 8), all.slice(0, 8),
                  picks[2] % 7, 0x9e3779b1U * picks[3]},
                 grid);
  try {
    device.wait();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::fault) throw;
    return std::nullopt;
  }
  return all.to_vector();
}

TEST_P(Conformance, RandomProgramsAgreeWithTheSimulator) {
  const Device reference = Device::open(is_host_code() ? "interpreter" : "sim");
  for (const RandomProgram& program : random_programs()) {
    for (const unsigned variant : {0, 1}) {
      SCOPED_TRACE(testing::Message() << "program " << program.seed << ", variant " << variant);
      const auto expected = outcome(reference, program, variant);
      const auto got = outcome(device(), program, variant);
      EXPECT_EQ(got.has_value(), expected.has_value()) << "only one of them faults";
      EXPECT_TRUE(got && expected ? same(*got, *expected) : testing::AssertionSuccess());
    }
  }
}

}  // namespace
}  // namespace dc::test

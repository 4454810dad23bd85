// Code that was not written for kernels gives on the device what it gives on the host.
#define EIGEN_DONT_VECTORIZE
#include <Eigen/Dense>
#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>
#include <dotcompute/dotcompute.hpp>
#include <functional>
#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>
#include <string_view>
#include <tuple>
#include <variant>

namespace {

int failures = 0;

/// Compares `f(i)` for some hundreds of `i`: integers exactly, and floats to four digits.
template <class F>
void agree(const char* name, F f) {
  constexpr int count = 333;
  const dc::Buffer<decltype(f(0))> results(count);
  dc::Device::open().for_each(count, [=](int i) { results[i] = f(i); });
  int i = 0;
  for (const auto got : results.read()) {
    const auto expected = f(i++);
    if (got == expected) continue;
    if constexpr (std::is_floating_point_v<decltype(got)>) {
      if (std::abs(got - expected) <= 1e-4 * (1 + std::abs(expected)) || (std::isnan(got) && std::isnan(expected)))
        continue;
    }
    std::printf("%s: item %d gives %.9g, not %.9g\n", name, i - 1, static_cast<double>(got),
                static_cast<double>(expected));
    ++failures;
    return;
  }
}

float real(int i) { return (static_cast<float>(i) - 150) / 37; }

template <std::size_t N>
std::array<int, N> scrambled(int seed) {
  std::array<int, N> values{};
  std::ranges::generate(values, [&] { return (seed = ((seed * 75) + 74) % 65537) % 100; });
  return values;
}

int digest(const auto& values) {
  return std::accumulate(values.begin(), values.end(), 0,
                         [](int total, int value) { return ((total * 31) + value) % 1000003; });
}

void algorithms() {
  agree("nth_element", [](int i) {
    auto values = scrambled<9>(i);
    std::nth_element(values.begin(), values.begin() + 4, values.end());
    return values[4];
  });
  agree("heap sort", [](int i) {
    auto values = scrambled<12>(i);
    std::partial_sort(values.begin(), values.end(), values.end(), std::greater());
    return digest(values);
  });
  agree("rotate, reverse and unique", [](int i) {
    auto values = scrambled<10>(i);
    std::rotate(values.begin(), values.begin() + (i % 10), values.end());
    std::reverse(values.begin(), values.begin() + (i % 7));
    return digest(std::span(values.begin(),
                            std::unique(values.begin(), values.end(), [](int a, int b) { return a / 30 == b / 30; })));
  });
  agree("overlapping copies", [](int i) {
    auto values = scrambled<10>(i);
    std::copy(values.begin() + 1 + (i % 5), values.end(), values.begin());
    std::copy_backward(values.begin(), values.begin() + (i % 9), values.end());
    std::ranges::copy(std::array{i, 2, 3}, values.begin() + (i % 4));
    return digest(values);
  });
  agree("comparisons of arrays", [](int i) {
    const auto a = scrambled<3>(i % 3);
    const auto b = scrambled<3>(i % 4);
    return (a == b ? 1 : 0) + (a < b ? 2 : 0) + (std::tie(a[0], b[1]) < std::tie(b[0], a[1]) ? 4 : 0);
  });
  agree("minmax, clamp, gcd", [](int i) {
    const auto values = scrambled<6>(i);
    const auto [least, most] = std::ranges::minmax_element(values);
    return std::clamp(*most - *least, 20, 70) + std::gcd(i, 360) + std::lcm(i, 6) + std::midpoint(i, -7) +
           std::max({i, 5, *least});
  });
  agree("views", [](int i) {
    int total = 0;
    for (const int v : std::views::iota(0, i % 23) | std::views::filter([](int k) { return k % 3 != 0; }) |
                           std::views::transform([=](int k) { return k * i; }) | std::views::drop(1) |
                           std::views::take(5)) {
      total += v;
    }
    return total;
  });
}

struct Base {
  int value;
  [[nodiscard]] int twice() const { return 2 * value; }
};

struct Flags {
  unsigned low : 3;
  int middle : 13;
  unsigned high : 7;
};

struct Rgb {
  std::uint8_t r, g, b;
};

Rgb brighter(Rgb pixel) { return {static_cast<std::uint8_t>(pixel.r + 9), pixel.b, pixel.g}; }
int halved(int x) { return x / 2; }

void vocabulary() {
  agree("string_view", [](int i) {
    static constexpr std::array<std::string_view, 3> words{"kernel", "query", "an actor"};
    const std::string_view word = words[i % 3];
    return static_cast<int>(word.size() + word.find('r')) + word[i % 5] + (word == "query" ? 1000 : 0) +
           (word.starts_with("an") ? 7 : 0);
  });
  agree("optional and variant", [](int i) {
    const std::optional<short> maybe = i % 3 != 0 ? std::optional<short>(i) : std::nullopt;
    std::variant<int, double, Base> any = i;
    if (i % 4 == 0) any = 0.5 * i;
    if (i % 5 == 0) any = Base{i};
    const auto* base = std::get_if<Base>(&any);
    return maybe.value_or(-1) + static_cast<int>(any.index()) +
           (base != nullptr ? std::invoke(&Base::twice, *base) : 0);
  });
  agree("bit-fields and odd sizes", [](int i) {
    Flags flags{static_cast<unsigned>(i) & 7U, -i, 99};
    flags.middle += flags.low;
    const Rgb pixel = brighter({static_cast<std::uint8_t>(i), 2, static_cast<std::uint8_t>(i * 3)});
    return flags.middle + flags.high + pixel.r + (pixel.g * 256);
  });
  agree("a known function pointer",
        [](int i) { return std::apply([](auto f, int x) { return f(x); }, std::tuple(&halved, i)); });
  agree("bitset", [](int i) { return (std::bitset<100>(static_cast<unsigned>(i)) << (i % 95)).flip(3).count(); });
  agree("calendar", [](int i) {
    const std::chrono::year_month_day date(std::chrono::sys_days(std::chrono::days(i * 97)));
    return (static_cast<int>(date.year()) * 100) + static_cast<int>(static_cast<unsigned>(date.month()));
  });
  agree("<bit>", [](int i) {
    const std::uint32_t x = static_cast<std::uint32_t>(i) * 2654435761U;
    return std::rotl(x, i) ^ std::bit_ceil(x >> 9U) ^ __builtin_bswap32(x) ^ __builtin_bitreverse32(x) ^
           static_cast<std::uint32_t>(std::popcount(x) + std::countl_zero(x) + std::countr_one(x) +
                                      std::countl_one(static_cast<std::uint8_t>(x)));
  });
  agree("overflow tests", [](int i) {
    int product = 0;
    std::int64_t sum = 0;
    std::uint64_t wide = 0;
    return (__builtin_mul_overflow(i - 100, 30'000'000, &product) ? 1 : 0) +
           (__builtin_add_overflow(INT64_MAX - 200, std::int64_t{i}, &sum) ? 2 : 0) +
           (__builtin_mul_overflow(UINT64_MAX / 100, static_cast<std::uint64_t>(i), &wide) ? 4 : 0) + (product / 8);
  });
  agree("128-bit division", [](int i) {
    const __int128_t x = static_cast<__int128_t>(i - 150) * 0x1234567890abcdef * 0x7654321fedc;
    const std::int64_t divisor = i % 2 == 0 ? 0x1fffffffffffffff - i : -7 - i;
    return static_cast<std::int64_t>((x / divisor) ^ (x % divisor) ^ (static_cast<__uint128_t>(x) % 1'000'003)) +
           std::div(i, 7).rem;
  });
  agree("128-bit integers", [](int i) {
    const __int128_t x = (static_cast<__int128_t>(i - 150) * 0x1234567890abcdef) << (i % 50);
    const __uint128_t y = (static_cast<__uint128_t>(x) * 0x9e3779b97f4a7c15) + 12345;
    return static_cast<std::uint64_t>(y >> 64U) ^ static_cast<std::uint64_t>((x - 77) >> (i % 100)) ^ (x < 5 ? 1 : 0);
  });
}

template <class T>
void numbers() {
  agree("exponents", [](int i) {
    const T x = std::ldexp(T{real(i)}, (i % 3 == 0 ? -1 : 1) * (i % 120));
    int exponent = 0;
    T whole = 0;
    const T fraction = std::frexp(x, &exponent);
    return fraction + static_cast<T>(exponent + (x != 0 ? std::ilogb(x) : 0)) + std::modf(T{real(i)}, &whole) +
           (3 * whole);
  });
  agree("subnormal ldexp", [](int i) {
    return std::ldexp(T{real(i)}, std::numeric_limits<T>::min_exponent - (i % 40)) /
           std::numeric_limits<T>::denorm_min();
  });
  agree("rounding", [](int i) {
    const T x = static_cast<T>(i - 150) / 4;
    int quotient = 0;
    const T rest = std::remquo(x, T{3}, &quotient);
    return rest + static_cast<T>(std::lround(x) + (3 * std::lrint(x)) + (quotient % 8)) + std::fdim(x, T{1}) +
           std::lerp(x, T{2}, T{0.25}) + std::hypot(x, T{1}, T{2});
  });
  agree("classes", [](int i) {
    using Limits = std::numeric_limits<T>;
    const std::array<T, 6> values{0, 1, Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN(), Limits::max()};
    const T x = i % 2 == 0 ? values[i / 2 % 6] : -values[i / 2 % 6];
    return std::fpclassify(x) + (std::isnormal(x) ? 8 : 0) + (std::isfinite(x) ? 16 : 0) + (std::isinf(x) ? 32 : 0) +
           (std::signbit(x) ? 64 : 0);
  });
  agree("complex", [](int i) {
    const std::complex<T> z(real(i) / 2, real(i * 7 % 300) / 3 + T{0.01});
    const std::complex<T> w = std::sqrt(z) + std::exp(z) + std::log(z) + std::sin(z) + std::cos(z) + std::tanh(z) +
                              std::pow(z, 3) + std::pow(z, std::conj(z)) + (T{1} / z);
    return w.real() + (2 * w.imag()) + std::abs(z) + std::arg(z);
  });
}

void random_numbers() {
  agree("uniform_int", [](int i) {
    std::minstd_rand engine(i + 1);
    return std::uniform_int_distribution<int>(-5, 1000)(engine) + (std::bernoulli_distribution(0.3)(engine) ? 1 : 0);
  });
  agree("normal and exponential", [](int i) {
    std::minstd_rand engine((i * 7919) + 1);
    const float normal = std::normal_distribution<float>(1, 2)(engine);
    return normal + std::exponential_distribution<double>(2)(engine);
  });
  agree("mt19937 and shuffle", [](int i) {
    std::mt19937_64 engine(i);
    auto values = scrambled<8>(i);
    std::ranges::shuffle(values, engine);
    return digest(values);
  });
}

void linear_algebra() {
  agree("GLM", [](int i) {
    const glm::mat4 view = glm::lookAt(glm::vec3(real(i), 2, 3), glm::vec3(0), glm::vec3(0, 1, 0));
    const glm::quat turn = glm::slerp(glm::quat(1, 0, 0, 0), glm::angleAxis(real(i), glm::vec3(0, 0, 1)), 0.3F);
    const glm::vec4 point = glm::inverse(view) * glm::vec4(turn * glm::vec3(1, 2, 3), 1);
    return point[i % 4] + glm::smoothstep(-1.0F, 1.0F, real(i));
  });
  agree("Eigen", [](int i) {
    Eigen::Matrix3f m;
    m << 9 + real(i), 1, 0, 1, 8, 2, 0, 2, 7;
    const Eigen::Vector3f v(1, real(i), 3);
    return (m.inverse() * v).norm() + m.determinant() + v.cross(m.col(i % 3)).sum();
  });
}

}  // namespace

int main() {
  algorithms();
  vocabulary();
  numbers<float>();
  numbers<double>();
  random_numbers();
  linear_algebra();
  return failures == 0 ? 0 : 1;
}

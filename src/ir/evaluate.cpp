#include "ir/evaluate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "dotcompute/detail/small_floats.hpp"

namespace dc::ir {
namespace {

using Bits = std::uint64_t;

template <class T>
T as(Bits bits) {
  return std::bit_cast<T>(static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, Bits>>(bits));
}
Bits bits_of(float x) { return std::bit_cast<std::uint32_t>(x); }
Bits bits_of(double x) { return std::bit_cast<Bits>(x); }
Bits bits_of(bool x) { return x ? 1 : 0; }
Bits bits_of(std::int64_t x) { return static_cast<Bits>(x); }

[[noreturn]] void not_evaluable(Op op) {
  throw std::logic_error("cannot evaluate '" + std::string(info(op).text) + "'");
}

Bits integer(Op op, Type type, Bits a, Bits b) {
  const unsigned width = bit_width(type);
  const std::int64_t sa = sign_extend(a, type);
  const std::int64_t sb = sign_extend(b, type);
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::UMulHigh: return static_cast<Bits>((__uint128_t{a} * b) >> width);
    case Op::SDiv: return sb == 0 || sb == -1 ? -a : bits_of(sa / sb);
    case Op::UDiv: return b == 0 ? 0 : a / b;
    case Op::SRem: return sb == 0 || sb == -1 ? 0 : bits_of(sa % sb);
    case Op::URem: return b == 0 ? 0 : a % b;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Shl: return a << (b % width);
    case Op::LShr: return a >> (b % width);
    case Op::AShr: return bits_of(sa >> (b % width));
    case Op::SMin: return sa < sb ? a : b;
    case Op::SMax: return sa < sb ? b : a;
    case Op::UMin: return std::min(a, b);
    case Op::UMax: return std::max(a, b);
    case Op::PopCount: return std::popcount(a);
    case Op::LeadingZeros: return width - std::bit_width(a);
    case Op::TrailingZeros: return std::min<Bits>(std::countr_zero(a), width);
    case Op::Eq: return bits_of(a == b);
    case Op::Ne: return bits_of(a != b);
    case Op::SLt: return bits_of(sa < sb);
    case Op::SLe: return bits_of(sa <= sb);
    case Op::ULt: return bits_of(a < b);
    case Op::ULe: return bits_of(a <= b);
    default: not_evaluable(op);
  }
}

Bits byte_dot(Bits bytes, Bits weights) {
  Bits sum = 0;
  for (unsigned at = 0; at < 32; at += 8) sum += truncate(bytes >> at, Type::I8) * sign_extend(weights >> at, Type::I8);
  return sum;
}

template <class T>
T real(Op op, T a, T b, T c) {
  switch (op) {
    case Op::FAdd: return a + b;
    case Op::FSub: return a - b;
    case Op::FMul: return a * b;
    case Op::FDiv: return a / b;
    case Op::FNeg: return -a;
    case Op::FAbs: return std::fabs(a);
    case Op::FMulAdd:
    case Op::Fma: return std::fma(a, b, c);
    case Op::FMin: return std::isnan(b) || a < b ? a : b;
    case Op::FMax: return std::isnan(b) || a > b ? a : b;
    case Op::CopySign: return std::copysign(a, b);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::FTrunc: return std::trunc(a);
    case Op::Rint: return std::nearbyint(a);
    case Op::Round: return std::round(a);
    case Op::Rsqrt: return static_cast<T>(1 / std::sqrt(static_cast<double>(a)));
    case Op::Exp: return std::exp(a);
    case Op::Exp2: return std::exp2(a);
    case Op::Expm1: return std::expm1(a);
    case Op::Log: return std::log(a);
    case Op::Log2: return std::log2(a);
    case Op::Log10: return std::log10(a);
    case Op::Log1p: return std::log1p(a);
    case Op::Logb: return std::logb(a);
    case Op::Pow: return std::pow(a, b);
    case Op::Cbrt: return std::cbrt(a);
    case Op::Hypot: return std::hypot(a, b);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Tan: return std::tan(a);
    case Op::Asin: return std::asin(a);
    case Op::Acos: return std::acos(a);
    case Op::Atan: return std::atan(a);
    case Op::Atan2: return std::atan2(a, b);
    case Op::Sinh: return std::sinh(a);
    case Op::Cosh: return std::cosh(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Asinh: return std::asinh(a);
    case Op::Acosh: return std::acosh(a);
    case Op::Atanh: return std::atanh(a);
    case Op::Erf: return std::erf(a);
    case Op::Erfc: return std::erfc(a);
    case Op::Tgamma: return std::tgamma(a);
    case Op::Lgamma: return std::lgamma(a);  // NOLINT(concurrency-mt-unsafe): nothing reads `signgam`.
    case Op::Fmod: return std::fmod(a, b);
    case Op::Remainder: return std::remainder(a, b);
    case Op::NextAfter: return std::nextafter(a, b);
    default: not_evaluable(op);
  }
}

/// Every float is exactly a double.
double widen(Bits bits, Type type) {
  switch (type) {
    case Type::F16: return detail::f16_to_f32(static_cast<std::uint16_t>(bits));
    case Type::BF16: return detail::bf16_to_f32(static_cast<std::uint16_t>(bits));
    case Type::F32: return as<float>(bits);
    default: return as<double>(bits);
  }
}

template <class T>
Bits round_to(Type type, T value) {
  switch (type) {
    case Type::F16: return detail::f32_to_f16(static_cast<float>(value));
    case Type::BF16: return detail::f32_to_bf16(static_cast<float>(value));
    case Type::F32: return bits_of(static_cast<float>(value));
    default: return bits_of(static_cast<double>(value));
  }
}

Bits saturate(double x, Type type, bool is_signed) {
  const int magnitude = static_cast<int>(bit_width(type)) - (is_signed ? 1 : 0);
  const Bits most = ~Bits{0} >> (64 - magnitude);
  const double limit = std::ldexp(1.0, magnitude);
  if (std::isnan(x)) return 0;
  if (x >= limit) return most;
  if (x >= 0) return static_cast<Bits>(x);
  return is_signed ? bits_of(static_cast<std::int64_t>(std::max(x, -limit))) : 0;
}

Bits convert(Op op, Type to, Type from, Bits a) {
  switch (op) {
    case Op::SExt: return bits_of(sign_extend(a, from));
    case Op::SToF: return round_to(to, sign_extend(a, from));
    case Op::UToF: return round_to(to, a);
    case Op::FToS:
    case Op::FToU: return saturate(widen(a, from), to, op == Op::FToS);
    case Op::FConvert: return round_to(to, widen(a, from));
    default: return a;
  }
}

}  // namespace

std::uint64_t evaluate(Op op, Type type, Type operand_type, std::span<const std::uint64_t> operands) {
  const Bits a = operands[0];
  const Bits b = operands.size() > 1 ? operands[1] : 0;
  const Bits c = operands.size() > 2 ? operands[2] : 0;
  switch (info(op).signature) {
    case Signature::Integer:
    case Signature::Bits:
    case Signature::IntCompare: return truncate(integer(op, operand_type, a, b), type);
    case Signature::Float:
    case Signature::Math:
      return type == Type::F32 ? bits_of(real(op, as<float>(a), as<float>(b), as<float>(c)))
                               : bits_of(real(op, as<double>(a), as<double>(b), as<double>(c)));
    case Signature::FloatCompare: {
      const double x = widen(a, operand_type);
      const double y = widen(b, operand_type);
      return bits_of((op != Op::FLt && x == y) || (op != Op::FEq && x < y));
    }
    case Signature::Convert: return truncate(convert(op, type, operand_type, a), type);
    default:
      if (op == Op::ByteDot) return truncate(byte_dot(a, b) + c, type);
      if (op != Op::Select) not_evaluable(op);
      return a != 0 ? b : c;
  }
}

}  // namespace dc::ir

// The math functions of CPU kernels, named after their ops. They are compiled to bitcode and inlined, one item a lane,
// so they have no tables and no branches but for rare inputs. An op that is not here calls the C library for each lane.
// tests/math states and checks each error bound.
#include "exponential.hpp"
#include "logarithm.hpp"
#include "trigonometry.hpp"

namespace math = dc::math;

#define UNARY(name)                                             \
  float dc_math_##name##_f32(float x) { return math::name(x); } \
  double dc_math_##name##_f64(double x) { return math::name(x); }

#define BINARY(name)                                                        \
  float dc_math_##name##_f32(float x, float y) { return math::name(x, y); } \
  double dc_math_##name##_f64(double x, double y) { return math::name(x, y); }

#define PERIODIC(name)                                                                                            \
  float dc_math_##name##_f32(float x) { return math::is_huge_angle(x) ? __builtin_##name##f(x) : math::name(x); } \
  double dc_math_##name##_f64(double x) { return math::is_huge_angle(x) ? __builtin_##name(x) : math::name(x); }

extern "C" {

UNARY(exp)
UNARY(exp2)
UNARY(expm1)
UNARY(sinh)
UNARY(cosh)
UNARY(tanh)
UNARY(erf)
UNARY(erfc)
UNARY(log)
UNARY(log2)
UNARY(log10)
UNARY(log1p)
UNARY(cbrt)
BINARY(pow)
PERIODIC(sin)
PERIODIC(cos)
PERIODIC(tan)
UNARY(asin)
UNARY(acos)
UNARY(atan)
BINARY(atan2)

float dc_math_hypot_f32(float x, float y) { return math::hypot(x, y); }

// For `dc::fast_math`.
float dc_math_exp_f32_fast(float x) { return math::fast_exp(x); }
float dc_math_log_f32_fast(float x) { return math::fast_log(x); }
}

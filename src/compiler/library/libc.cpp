// The parts of the C library and of the compiler's runtime that ordinary C++ reaches and that have no op. Each is named
// as in C, after `dc_libc_`. This file is compiled to bitcode for each CPU family, so it includes nothing.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
namespace {

using Size = __SIZE_TYPE__;

template <class T>
struct Format;
template <>
struct Format<float> {
  using Bits = __UINT32_TYPE__;
  static constexpr int fraction = 23;
  static constexpr int bias = 127;
};
template <>
struct Format<double> {
  using Bits = __UINT64_TYPE__;
  static constexpr int fraction = 52;
  static constexpr int bias = 1023;
};

#define OVERLOAD(name)                                                    \
  template <class T, class... Rest>                                       \
  T name(T x, Rest... rest) {                                             \
    if constexpr (sizeof(T) == 4) return __builtin_##name##f(x, rest...); \
    return __builtin_##name(x, rest...);                                  \
  }
OVERLOAD(atan2);
OVERLOAD(copysign);
OVERLOAD(cos);
OVERLOAD(cosh);
OVERLOAD(exp);
OVERLOAD(fabs);
OVERLOAD(fmax);
OVERLOAD(fmod);
OVERLOAD(hypot);
OVERLOAD(log);
OVERLOAD(pow);
OVERLOAD(remainder);
OVERLOAD(rint);
OVERLOAD(round);
OVERLOAD(sin);
OVERLOAD(sinh);
OVERLOAD(sqrt);
OVERLOAD(tanh);
OVERLOAD(trunc);

template <class T>
constexpr T infinity = static_cast<T>(__builtin_inf());

template <class T>
T power_of_two(int exponent) {
  return __builtin_bit_cast(T, static_cast<typename Format<T>::Bits>(exponent + Format<T>::bias)
                                   << Format<T>::fraction);
}

template <class T>
T scale(T x, long exponent) {
  constexpr int up = Format<T>::bias;
  // A step down stops short of the subnormals, so that only the last product rounds.
  constexpr int down = 1 - up + Format<T>::fraction + 1;
  for (int step = 0; step < 2; ++step) {
    int part = exponent > up ? up : 0;
    if (exponent < 1 - up) part = down;
    x *= power_of_two<T>(part);
    exponent -= part;
  }
  if (exponent > up) exponent = up;
  return x * power_of_two<T>(static_cast<int>(exponent < 1 - up ? 1 - up : exponent));
}

/// The exponent of a finite number that is not zero.
template <class T>
int exponent_of(T x) {
  const int shift = __builtin_isnormal(x) ? 0 : Format<T>::fraction + 1;
  const auto bits = __builtin_bit_cast(typename Format<T>::Bits, fabs(x) * power_of_two<T>(shift));
  return static_cast<int>(bits >> Format<T>::fraction) - Format<T>::bias - shift;
}

template <class T>
T split_exponent(T x, int* exponent) {
  *exponent = x == 0 || !__builtin_isfinite(x) ? 0 : exponent_of(x) + 1;
  return scale(x, -*exponent);
}

template <class T>
int integer_log(T x) {
  if (__builtin_isinf(x)) return __INT_MAX__;
#ifdef __x86_64__
  if (x == 0 || __builtin_isnan(x)) return -__INT_MAX__ - 1;
#else
  if (x == 0 || __builtin_isnan(x)) return x == 0 ? -__INT_MAX__ : __INT_MAX__;
#endif
  return exponent_of(x);
}

template <class T>
T split_fraction(T x, T* whole) {
  *whole = trunc(x);
  return copysign(__builtin_isinf(x) ? T{0} : x - *whole, x);
}

template <class T>
T remainder_and_quotient(T x, T y, int* quotient) {
  const T part = fmod(fabs(x), 8 * fabs(y));
  const int low_bits = static_cast<int>(rint((part - remainder(part, fabs(y))) / fabs(y)));
  *quotient = (x < 0) != (y < 0) ? -low_bits : low_bits;
  return remainder(x, y);
}

template <class T>
T integer_power(T x, int n) {
  T product = 1;
  for (unsigned rest = n < 0 ? -static_cast<unsigned>(n) : n; rest != 0; rest /= 2, x *= x) {
    if (rest % 2 != 0) product *= x;
  }
  return n < 0 ? 1 / product : product;
}

/// The direction of an infinite complex number along one axis: 1 or 0, with its sign.
template <class T>
T direction(T x) {
  return copysign(__builtin_isinf(x) ? T{1} : T{0}, x);
}

template <class T>
bool either_infinite(T a, T b) {
  return __builtin_isinf(a) || __builtin_isinf(b);
}

/// An infinite factor gives an infinite product, even where the plain formula gives NaN in both parts.
template <class T>
auto multiply(T a, T b, T c, T d) {
  const T x = (a * c) - (b * d);
  const T y = (a * d) + (b * c);
  const bool left = either_infinite(a, b);
  const bool right = either_infinite(c, d);
  const bool overflowed = either_infinite(a * c, b * d) || either_infinite(a * d, b * c);
  if (!__builtin_isnan(x) || !__builtin_isnan(y) || !(left || right || overflowed)) return __builtin_complex(x, y);
  const auto tame = [](T part, bool infinite) { return infinite || __builtin_isnan(part) ? direction(part) : part; };
  a = tame(a, left), b = tame(b, left), c = tame(c, right), d = tame(d, right);
  return __builtin_complex(infinity<T> * ((a * c) - (b * d)), infinity<T> * ((a * d) + (b * c)));
}

/// Divides by the larger part of the divisor first, so that no square overflows.
template <class T>
auto divide(T a, T b, T c, T d) {
  if (c == 0 && d == 0) return __builtin_complex(copysign(infinity<T>, c) * a, copysign(infinity<T>, c) * b);
  T size = 1;
  if (either_infinite(a, b) && __builtin_isfinite(c) && __builtin_isfinite(d)) {
    size = infinity<T>, a = direction(a), b = direction(b);
  } else if (either_infinite(c, d) && __builtin_isfinite(a) && __builtin_isfinite(b)) {
    size = 0, c = direction(c), d = direction(d);
  }
  const bool wide = fabs(c) >= fabs(d);
  const T ratio = wide ? d / c : c / d;
  const T divisor = wide ? c + (d * ratio) : d + (c * ratio);
  return __builtin_complex(size * ((wide ? a + (b * ratio) : (a * ratio) + b) / divisor),
                           size * ((wide ? b - (a * ratio) : (b * ratio) - a) / divisor));
}

template <class T>
auto complex_exp(T x, T y) {
  return __builtin_complex(exp(x) * cos(y), y == 0 ? y : exp(x) * sin(y));
}

template <class T>
auto complex_log(T x, T y) {
  return __builtin_complex(log(hypot(x, y)), atan2(y, x));
}

template <class T>
auto complex_sqrt(T x, T y) {
  if (__builtin_isinf(y)) return __builtin_complex(infinity<T>, y);
  const T large = sqrt((fabs(x) / 2) + (hypot(x, y) / 2));
  const T small = large == 0 ? 0 : fabs(y) / (2 * large);
  return __builtin_complex(x < 0 ? small : large, copysign(x < 0 ? large : small, y));
}

template <class T>
auto complex_pow(T x, T y, T u, T v) {
  if (x == 0 && y == 0 && u > 0) return __builtin_complex(T{0}, T{0});
  const auto power = complex_log(x, y) * __builtin_complex(u, v);
  return complex_exp(__real__ power, __imag__ power);
}

template <class T>
auto complex_tanh(T x, T y) {
  const T divisor = cosh(2 * x) + cos(2 * y);
  return __builtin_complex(fabs(x) > 20 ? tanh(x) : sinh(2 * x) / divisor, sin(2 * y) / divisor);
}

}  // namespace

struct Division {
  int quotient;
  int remainder;
};

struct LongDivision {
  long quotient;
  long remainder;
};

#define PARTS(z) __real__ z, __imag__ z
#define FLOAT_FUNCTIONS(T, f, c)                                                                                    \
  T dc_libc_ldexp##f(T x, int n) { return scale(x, n); }                                                            \
  T dc_libc_scalbn##f(T x, int n) { return scale(x, n); }                                                           \
  T dc_libc_scalbln##f(T x, long n) { return scale(x, n); }                                                         \
  T dc_libc_frexp##f(T x, int* exponent) { return split_exponent(x, exponent); }                                    \
  int dc_libc_ilogb##f(T x) { return integer_log(x); }                                                              \
  T dc_libc_modf##f(T x, T* whole) { return split_fraction(x, whole); }                                             \
  T dc_libc_remquo##f(T x, T y, int* quotient) { return remainder_and_quotient(x, y, quotient); }                   \
  T dc_libc_fdim##f(T x, T y) { return x <= y ? 0 : x - y; }                                                        \
  T dc_libc_exp10##f(T x) { return pow(T{10}, x); }                                                                 \
  T dc_libc_powi##f(T x, int n) { return integer_power(x, n); }                                                     \
  T dc_libc_nan##f(const char* /*payload*/) { return __builtin_nanf(""); }                                          \
  long dc_libc_lround##f(T x) { return static_cast<long>(round(x)); }                                               \
  long dc_libc_llround##f(T x) { return static_cast<long>(round(x)); }                                              \
  long dc_libc_lrint##f(T x) { return static_cast<long>(rint(x)); }                                                 \
  long dc_libc_llrint##f(T x) { return static_cast<long>(rint(x)); }                                                \
  void dc_libc_sincos##f(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); }                             \
  _Complex T dc_libc___mul##c##3(T a, T b, T u, T v) { return multiply(a, b, u, v); }                               \
  _Complex T dc_libc___div##c##3(T a, T b, T u, T v) { return divide(a, b, u, v); }                                 \
  T dc_libc_cabs##f(_Complex T z) { return hypot(PARTS(z)); }                                                       \
  T dc_libc_carg##f(_Complex T z) { return atan2(__imag__ z, __real__ z); }                                         \
  _Complex T dc_libc_cexp##f(_Complex T z) { return complex_exp(PARTS(z)); }                                        \
  _Complex T dc_libc_clog##f(_Complex T z) { return complex_log(PARTS(z)); }                                        \
  _Complex T dc_libc_csqrt##f(_Complex T z) { return complex_sqrt(PARTS(z)); }                                      \
  _Complex T dc_libc_cpow##f(_Complex T z, _Complex T w) { return complex_pow(PARTS(z), PARTS(w)); }                \
  _Complex T dc_libc_ctanh##f(_Complex T z) { return complex_tanh(PARTS(z)); }                                      \
  _Complex T dc_libc_csinh##f(_Complex T z) {                                                                       \
    return __builtin_complex(sinh(__real__ z) * cos(__imag__ z), cosh(__real__ z) * sin(__imag__ z));               \
  }                                                                                                                 \
  _Complex T dc_libc_ccosh##f(_Complex T z) {                                                                       \
    return __builtin_complex(cosh(__real__ z) * cos(__imag__ z), sinh(__real__ z) * sin(__imag__ z));               \
  }                                                                                                                 \
  /* The circular functions are the hyperbolic ones, turned by a right angle. */                                    \
  _Complex T dc_libc_ccos##f(_Complex T z) { return dc_libc_ccosh##f(__builtin_complex(-__imag__ z, __real__ z)); } \
  _Complex T dc_libc_csin##f(_Complex T z) {                                                                        \
    const _Complex T w = dc_libc_csinh##f(__builtin_complex(-__imag__ z, __real__ z));                              \
    return __builtin_complex(__imag__ w, -__real__ w);                                                              \
  }                                                                                                                 \
  _Complex T dc_libc_ctan##f(_Complex T z) {                                                                        \
    const _Complex T w = complex_tanh(-__imag__ z, __real__ z);                                                     \
    return __builtin_complex(__imag__ w, -__real__ w);                                                              \
  }

extern "C" {

FLOAT_FUNCTIONS(float, f, sc)
FLOAT_FUNCTIONS(double, , dc)

/// Unsigned division, one bit at a time. `words` holds the dividend and the divisor, and gets the quotient and the
/// remainder.
void dc_libc_divide128(__uint128_t* words) {
  __uint128_t rest = 0;
  for (int bit = 0; bit < 128; ++bit) {
    const bool overflows = (rest >> 127U) != 0;
    rest = (rest << 1U) | (words[0] >> 127U);
    const bool fits = overflows || rest >= words[1];
    words[0] = (words[0] << 1U) | (fits ? 1 : 0);
    rest -= fits ? words[1] : 0;
  }
  words[1] = rest;
}

Division dc_libc_div(int x, int y) { return {x / y, x % y}; }
LongDivision dc_libc_ldiv(long x, long y) { return {x / y, x % y}; }
LongDivision dc_libc_lldiv(long x, long y) { return {x / y, x % y}; }
int dc_libc_isdigit(int c) { return c >= '0' && c <= '9' ? 1 : 0; }
int dc_libc_abs(int x) { return __builtin_abs(x); }
long dc_libc_labs(long x) { return __builtin_labs(x); }
long dc_libc_llabs(long x) { return __builtin_labs(x); }

// Under -fno-builtin even these are calls.
void* dc_libc_memcpy(void* to, const void* from, Size size) { return __builtin_memcpy(to, from, size); }
void* dc_libc_memmove(void* to, const void* from, Size size) { return __builtin_memmove(to, from, size); }
void* dc_libc_memset(void* to, int byte, Size size) { return __builtin_memset(to, byte, size); }

// _FORTIFY_SOURCE calls these. Every access is checked anyway.
void* dc_libc___memcpy_chk(void* to, const void* from, Size size, Size /*room*/) {
  return __builtin_memcpy(to, from, size);
}
void* dc_libc___memmove_chk(void* to, const void* from, Size size, Size /*room*/) {
  return __builtin_memmove(to, from, size);
}
void* dc_libc___memset_chk(void* to, int byte, Size size, Size /*room*/) { return __builtin_memset(to, byte, size); }

int dc_libc_memcmp(const unsigned char* a, const unsigned char* b, Size size) {
  for (Size i = 0; i < size; ++i) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

const unsigned char* dc_libc_memchr(const unsigned char* bytes, int wanted, Size size) {
  for (Size i = 0; i < size; ++i) {
    if (bytes[i] == static_cast<unsigned char>(wanted)) return bytes + i;
  }
  return nullptr;
}

Size dc_libc_strlen(const char* text) {
  Size length = 0;
  while (text[length] != 0) ++length;
  return length;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)

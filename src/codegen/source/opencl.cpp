#include "codegen/source/dialect.hpp"

namespace dc::source {
namespace {

using enum ir::Op;
using enum ir::Type;
using abi::AtomicOp;

constexpr std::string_view prelude = R"(#pragma OPENCL FP_CONTRACT OFF
#define DC_TYPE(type, name) typedef type __attribute__((may_alias)) name
DC_TYPE(uchar, u8);
DC_TYPE(ushort, u16);
DC_TYPE(uint, u32);
DC_TYPE(ulong, u64);
DC_TYPE(char, i8);
DC_TYPE(short, i16);
DC_TYPE(int, i32);
DC_TYPE(long, i64);
DC_TYPE(float, f32);
DC_TYPE(uint2, u32x2);
DC_TYPE(uint4, u32x4);
DC_TYPE(ulong2, u64x2);
DC_TYPE(float2, f32x2);
DC_TYPE(float4, f32x4);
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
DC_TYPE(double, f64);
DC_TYPE(double2, f64x2);
#endif
#define DC_FUNCTION
#define DC_GLOBAL __global
#define dc_add atomic_add
#define dc_exchange atomic_xchg
)";

constexpr std::string_view from_half = R"(f32 dc_from_half(u16 bits) { return vload_half(0, (const half*)&bits); }
)";

constexpr std::string_view to_half = R"(u16 dc_to_half(f32 x) {
  u16 bits;
  vstore_half_rte(x, 0, (half*)&bits);
  return bits;
}
)";

// PoCL 3.1 stops one step short of 1 (the conformance test FloatMath).
constexpr std::string_view float_tanh =
    "f32 dc_tanh(f32 x) { return fabs(x) > 10.0f ? copysign(1.0f, x) : tanh(x); }\n";

constexpr std::string_view base_atomics = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";
constexpr std::string_view extended_atomics = "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n";

// OpenCL 1.2 promises nothing of mem_fence between groups.
constexpr std::string_view fences = R"(#define DC_BOTH (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#if defined(__NV_CL_C_VERSION) || defined(cl_nv_pragma_unroll)
#define dc_fence() asm volatile("membar.gl;" ::: "memory")
#elif defined(__x86_64__) || defined(__aarch64__)
#define dc_fence() __sync_synchronize()
#elif __OPENCL_C_VERSION__ == 200 || (defined(__opencl_c_atomic_order_seq_cst) && defined(__opencl_c_atomic_scope_device))
#define dc_fence() atomic_work_item_fence(DC_BOTH, memory_order_seq_cst, memory_scope_device)
#else
#define dc_fence() this_device_has_no_fence_between_groups_so_use_relaxed_order_or_group_scope
#endif
#define dc_fence_group() mem_fence(DC_BOTH)
)";

constexpr Rule atomic_32(AtomicOp op, std::string_view text) {
  return {.op = Atomic, .text = text, .result = types(I32), .atomic = op};
}

constexpr Rule atomic_64(AtomicOp op, std::string_view text, unsigned level) {
  return {Atomic, text, types(I64), any_type, Rule::always, op, level, level == 1 ? base_atomics : extended_atomics};
}

constexpr auto rules = std::to_array<Rule>({
    {LocalId, "($T)get_local_id($i)"},
    {GroupId, "($T)(launch.first_group[$i] + get_group_id($i))"},
    {GroupSize, "($T)get_local_size($i)"},

    {UMulHigh, "mul_hi($0, $1)"},
    {PopCount, "popcount($0)"},
    {LeadingZeros, "clz($0)"},

    {FToS, "($T)convert_int_sat($0)", types(I32)},
    {FToS, "($T)convert_long_sat($0)", types(I64)},
    {FToU, "convert_uint_sat($0)", types(I32)},
    {FToU, "convert_ulong_sat($0)", types(I64)},
    {.op = FConvert, .text = "dc_from_half($0)", .operand = types(F16), .helper = from_half},
    {.op = FConvert, .text = "dc_to_half($0)", .result = types(F16), .helper = to_half},
    {Bitcast, "as_float($0)", types(F32)},
    {Bitcast, "as_double($0)", types(F64)},
    {Bitcast, "as_uint($0)", types(I32)},
    {Bitcast, "as_ulong($0)", types(I64)},

    {.op = Tanh, .text = "dc_tanh($0)", .result = types(F32), .helper = float_tanh},

    atomic_32(AtomicOp::exchange, "atomic_xchg(&$l, $1)"),
    atomic_32(AtomicOp::add, "atomic_add(&$l, $1)"),
    atomic_32(AtomicOp::min, "($T)atomic_min(($m$S*)&$l, $s1)"),
    atomic_32(AtomicOp::max, "($T)atomic_max(($m$S*)&$l, $s1)"),
    atomic_32(AtomicOp::umin, "atomic_min(&$l, $1)"),
    atomic_32(AtomicOp::umax, "atomic_max(&$l, $1)"),
    atomic_32(AtomicOp::bit_and, "atomic_and(&$l, $1)"),
    atomic_32(AtomicOp::bit_or, "atomic_or(&$l, $1)"),
    atomic_32(AtomicOp::bit_xor, "atomic_xor(&$l, $1)"),
    {CompareExchange, "atomic_cmpxchg(&$l, $1, $2)", types(I32)},
    atomic_64(AtomicOp::exchange, "atom_xchg(&$l, $1)", 1),
    atomic_64(AtomicOp::add, "atom_add(&$l, $1)", 1),
    atomic_64(AtomicOp::min, "($T)atom_min(($m$S*)&$l, $s1)", 2),
    atomic_64(AtomicOp::max, "($T)atom_max(($m$S*)&$l, $s1)", 2),
    atomic_64(AtomicOp::umin, "atom_min(&$l, $1)", 2),
    atomic_64(AtomicOp::umax, "atom_max(&$l, $1)", 2),
    atomic_64(AtomicOp::bit_and, "atom_and(&$l, $1)", 2),
    atomic_64(AtomicOp::bit_or, "atom_or(&$l, $1)", 2),
    atomic_64(AtomicOp::bit_xor, "atom_xor(&$l, $1)", 2),
    {.op = CompareExchange,
     .text = "atom_cmpxchg(&$l, $1, $2)",
     .result = types(I64),
     .level = 1,
     .helper = base_atomics},
    {.op = Fence, .text = "dc_fence$o()", .helper = fences},

    {Barrier, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"},
});

}  // namespace

constinit const Dialect opencl{
    .name = "OpenCL C",
    .prelude = prelude,
    .rules = rules,
    .entry = "__kernel void",
    .spaces = {"__global ", "", "__constant ", "__local ", ""},
    .scope_suffixes = {"_group", "", ""},
    .scoped_atomics_level = 0,
    .float_suffix = "",
    .long_suffix = "ul",
    .restricted = "restrict ",
    .table = "__constant",
    .vector = "({})({})",
    .vote = {},
    .unroll = {},
    .passes_offsets = true,
    .group_memory_parameter = "__local u32x4* group_memory",
    .group_memory_declaration = {},
};

}  // namespace dc::source

#include "codegen/source/dialect.hpp"

namespace dc::source {
namespace {

using enum ir::Op;
using enum ir::Type;
using abi::AtomicOp;

constexpr std::string_view prelude = R"(typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef float f32;
typedef double f64;
typedef uint2 u32x2;
typedef uint4 u32x4;
typedef ulonglong2 u64x2;
typedef float2 f32x2;
typedef float4 f32x4;
typedef double2 f64x2;
#define DC_FUNCTION static __device__ __forceinline__
#define DC_GLOBAL
#define dc_add atomicAdd
#define dc_exchange atomicExch
)";

constexpr std::string_view from_half = R"(DC_FUNCTION f32 dc_from_half(u16 bits) {
  f32 x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}
)";

constexpr std::string_view to_half = R"(DC_FUNCTION u16 dc_to_half(f32 x) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
)";

constexpr std::string_view byte_dot = R"(DC_FUNCTION u32 dc_byte_dot(u32 bytes, u32 weights, u32 sum) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(bytes), "r"(weights));
  return sum;
}
)";

constexpr std::string_view clock = R"(DC_FUNCTION u64 dc_clock() {
  u64 time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time) : : "memory");
  return time;
}
)";

// One word counts the groups that wait, in 15 bits, and those that have left, in the next 15. The top two bits change
// whenever the waiting ones may go on. The last group to leave clears the counts for the next launch.
constexpr std::string_view meet = R"(DC_FUNCTION void dc_meet(char* meeting, bool leaves) {
  __syncthreads();
  if (threadIdx.x + threadIdx.y + threadIdx.z == 0) {
    __threadfence();
    const u32 step = leaves ? 1u << 15 : 1u;
    const u32 state = atomicAdd((u32*)meeting, step) + step;
    const u32 waiting = state & 0x7fff, left = state >> 15 & 0x7fff;
    if (waiting + left == gridDim.x * gridDim.y * gridDim.z) {
      atomicAdd((u32*)meeting, waiting != 0 ? (1u << 30) - waiting : -(left << 15));
    } else {
      while (!leaves && (*(volatile u32*)meeting ^ state) >> 30 == 0) {}
    }
    __threadfence();
  }
  __syncthreads();
}
)";

// A counter takes one atomic a clock. ptxas 13.0 joins a warp's only where it can prove that their address is the same.
constexpr std::string_view add_together = R"(DC_FUNCTION u32 dc_add_together(u32* counter, u32 amount) {
  const u32 active = __activemask();
  const u32 peers = __match_any_sync(active, (u64)counter) & __match_any_sync(active, amount);
  u32 lower;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower));
  const u32 old = (peers & lower) == 0 ? atomicAdd(counter, amount * __popc(peers)) : 0;
  return __shfl_sync(peers, old, __ffs(peers) - 1) + amount * __popc(peers & lower);
}
)";

// A warp that the group has only a part of must not run mma.sync. It gets here even if its items have ended.
#define DC_MMA_HELPER(name, instructions)                                                       \
  "DC_FUNCTION f32x4 " name                                                                     \
  "(u32 a0, u32 a1, u32 a2, u32 a3, u32 b0, u32 b1, f32 c0, f32 c1, f32 c2, f32 c3) {\n"        \
  "  const u32 thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;\n" \
  "  if ((thread | 31) < blockDim.x * blockDim.y * blockDim.z) {\n"                             \
  "    asm volatile(\"" instructions                                                            \
  "\"\n"                                                                                        \
  "        : \"+f\"(c0), \"+f\"(c1), \"+f\"(c2), \"+f\"(c3)\n"                                  \
  "        : \"r\"(a0), \"r\"(a1), \"r\"(a2), \"r\"(a3), \"r\"(b0), \"r\"(b1));\n"              \
  "  }\n"                                                                                       \
  "  return f32x4{c0, c1, c2, c3};\n"                                                           \
  "}\n"
#define DC_MMA(shape, type, a, b) \
  "mma.sync.aligned." shape ".row.col.f32." type "." type ".f32 {%0, %1, %2, %3}, {" a "}, {" b "}, {%0, %1, %2, %3};"

constexpr std::string_view mma_f16 = DC_MMA_HELPER("dc_mma_f16", DC_MMA("m16n8k16", "f16", "%4, %5, %6, %7", "%8, %9"));
constexpr std::string_view mma_bf16 =
    DC_MMA_HELPER("dc_mma_bf16", DC_MMA("m16n8k16", "bf16", "%4, %5, %6, %7", "%8, %9"));
// The registers of m16n8k16 are those of m16n8k8 for the first half of k, and then those for the second.
constexpr std::string_view mma_f16_in_halves =
    DC_MMA_HELPER("dc_mma_f16", DC_MMA("m16n8k8", "f16", "%4, %5", "%8") " " DC_MMA("m16n8k8", "f16", "%6, %7", "%9"));
#undef DC_MMA
#undef DC_MMA_HELPER

constexpr std::string_view mma_call = "dc_$n($0, $1, $2, $3, $4, $5, $6, $7, $8, $9)";

constexpr Types words = types(I32, I64);

constexpr Rule fast(ir::Op op, std::string_view text) { return {op, text, types(F32), any_type, Rule::fast_math}; }

constexpr Rule atomic(AtomicOp op, std::string_view text, Types result = words, unsigned level = 0) {
  return {.op = Atomic, .text = text, .result = result, .atomic = op, .level = level};
}

// All threads of a warp reach each subgroup op, so the masks are full. Lanes that a group lacks count as exited.
constexpr auto rules = std::to_array<Rule>({
    {LocalId, "($T)threadIdx.$a"},
    {GroupId, "($T)launch.first_group[$i] + blockIdx.$a"},
    {GroupSize, "($T)blockDim.$a"},

    {UMulHigh, "__umulhi($0, $1)", types(I32)},
    {UMulHigh, "__umul64hi($0, $1)", types(I64)},
    {PopCount, "($T)__popcll($0)", types(I64)},
    {PopCount, "($T)__popc($0)"},
    {LeadingZeros, "($T)__clz($s0)", types(I32)},
    {LeadingZeros, "($T)__clzll($s0)", types(I64)},
    {.op = ByteDot, .text = "dc_byte_dot($0, $1, $2)", .level = 61, .helper = byte_dot},

    {FToS, "($T)__float2int_rz($0)", types(I32), types(F32)},
    {FToS, "($T)__float2ll_rz($0)", types(I64), types(F32)},
    {FToS, "($T)__double2int_rz($0)", types(I32), types(F64)},
    {FToS, "($T)__double2ll_rz($0)", types(I64), types(F64)},
    {FToU, "__float2uint_rz($0)", types(I32), types(F32)},
    {FToU, "__float2ull_rz($0)", types(I64), types(F32)},
    {FToU, "__double2uint_rz($0)", types(I32), types(F64)},
    {FToU, "__double2ull_rz($0)", types(I64), types(F64)},
    {.op = FConvert, .text = "dc_from_half($0)", .operand = types(F16), .helper = from_half},
    {.op = FConvert, .text = "dc_to_half($0)", .result = types(F16), .helper = to_half},
    {Bitcast, "__uint_as_float($0)", types(F32)},
    {Bitcast, "__longlong_as_double($s0)", types(F64)},
    {Bitcast, "__float_as_uint($0)", types(I32)},
    {Bitcast, "($T)__double_as_longlong($0)", types(I64)},

    // Not __powf, which has no value for a negative base.
    fast(FDiv, "__fdividef($0, $1)"),
    fast(Exp, "__expf($0)"),
    fast(Log, "__logf($0)"),
    fast(Log2, "__log2f($0)"),
    fast(Log10, "__log10f($0)"),
    fast(Sin, "__sinf($0)"),
    fast(Cos, "__cosf($0)"),
    fast(Tan, "__tanf($0)"),

    atomic(AtomicOp::exchange, "atomicExch$o(&$l, $1)"),
    {Atomic, "dc_add_together(&$l, $1)", types(I32), any_type, Rule::has_immediate, AtomicOp::add, 70, add_together},
    atomic(AtomicOp::add, "atomicAdd$o(&$l, $1)", types(I32, I64, F32)),
    atomic(AtomicOp::add, "atomicAdd$o(&$l, $1)", types(F64), 60),
    atomic(AtomicOp::min, "($T)atomicMin$o(($S*)&$l, $s1)"),
    atomic(AtomicOp::max, "($T)atomicMax$o(($S*)&$l, $s1)"),
    atomic(AtomicOp::umin, "atomicMin$o(&$l, $1)"),
    atomic(AtomicOp::umax, "atomicMax$o(&$l, $1)"),
    atomic(AtomicOp::bit_and, "atomicAnd$o(&$l, $1)"),
    atomic(AtomicOp::bit_or, "atomicOr$o(&$l, $1)"),
    atomic(AtomicOp::bit_xor, "atomicXor$o(&$l, $1)"),
    {CompareExchange, "atomicCAS$o(&$l, $1, $2)", words},
    {Fence, "__threadfence$o()"},

    {.op = Clock, .text = "dc_clock()", .helper = clock},

    {Barrier, "__syncthreads()"},
    {.op = GridBarrier, .text = "dc_meet(meeting, $i)", .helper = meet},
    // Unlike bar.sync, these do not need a warp's threads to be in step.
    {.op = BarrierSync, .text = R"(asm volatile("barrier.sync %0, %1;" : : "n"($0), "n"($1) : "memory"))", .level = 70},
    {.op = BarrierArrive,
     .text = R"(asm volatile("barrier.arrive %0, %1;" : : "n"($0), "n"($1) : "memory"))",
     .level = 70},
    {.op = MmaF16, .text = mma_call, .level = 80, .helper = mma_f16},
    {.op = MmaF16, .text = mma_call, .level = 75, .helper = mma_f16_in_halves},
    {.op = MmaBF16, .text = mma_call, .level = 80, .helper = mma_bf16},
    {SubgroupBarrier, "__syncwarp()"},
    {Shuffle, "__shfl_sync(~0u, $0, $s1)"},
    {Ballot, "($T)__ballot_sync(~0u, $0)"},
    {.op = SubgroupSum, .text = "__reduce_add_sync(~0u, $0)", .result = types(I32), .level = 80},
});

}  // namespace

constinit const Dialect cuda{
    .name = "CUDA",
    .prelude = prelude,
    .rules = rules,
    .entry = "extern \"C\" __global__ void",
    .spaces = {},
    .scope_suffixes = {"_block", "", "_system"},
    .scoped_atomics_level = 60,
    .float_suffix = "f",
    .long_suffix = "ull",
    .restricted = "__restrict__ ",
    .table = "static __device__ const",
    .vector = "{}{{{}}}",
    .vote = "__syncthreads_or",
    .unroll = "#pragma unroll",
    .passes_offsets = false,
    .group_memory_parameter = {},
    .group_memory_declaration = "extern __shared__ u32x4 group_memory[];",
};

}  // namespace dc::source

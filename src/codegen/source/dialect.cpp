#include "codegen/source/dialect.hpp"

#include <algorithm>

namespace dc::source {
namespace {

using enum ir::Op;
using enum ir::Type;

constexpr Types words = types(I32, I64);

constexpr auto c_family = std::to_array<Rule>({
    {Argument, "*($mconst $T*)(arguments + $i)"},
    {Extent, "($T)launch.extent[$i]"},
    {SharedBytes, "($T)launch.shared_bytes"},

    // Signed arithmetic lets the device's compiler turn indices into pointers that it steps.
    {Add, "($T)($s0 + $s1)", words, any_type, Rule::no_wrap},
    {Sub, "($T)($s0 - $s1)", words, any_type, Rule::no_wrap},
    {Mul, "($T)($s0 * $s1)", words, any_type, Rule::no_wrap},
    {Add, "$0 + $1"},
    {Sub, "$0 - $1"},
    {Mul, "$w0 * $w1"},
    {SDiv, "($T)($s0 / $s1)"},
    {SRem, "($T)($s0 % $s1)"},
    {UDiv, "$0 / $1"},
    {URem, "$0 % $1"},
    {And, "$0 && $1", types(Bool)},
    {Or, "$0 || $1", types(Bool)},
    {Xor, "$0 != $1", types(Bool)},
    {And, "$0 & $1"},
    {Or, "$0 | $1"},
    {Xor, "$0 ^ $1"},
    {Shl, "$w0 << $c1"},
    {LShr, "$0 >> $c1"},
    {AShr, "($T)($s0 >> $c1)"},
    {SMin, "($T)min($s0, $s1)"},
    {SMax, "($T)max($s0, $s1)"},
    {UMin, "min($w0, $w1)"},
    {UMax, "max($w0, $w1)"},

    {Eq, "$0 == $1"},
    {Ne, "$0 != $1"},
    {SLt, "$s0 < $s1"},
    {SLe, "$s0 <= $s1"},
    {ULt, "$0 < $1"},
    {ULe, "$0 <= $1"},
    {FEq, "$0 == $1"},
    {FLt, "$0 < $1"},
    {FLe, "$0 <= $1"},
    {Select, "$0 ? $1 : $2"},

    {Trunc, "($T)$0"},
    {ZExt, "($T)$0"},
    {SExt, "($T)$s0"},
    {SToF, "($T)$s0"},
    {UToF, "($T)$0"},
    {FConvert, "($T)$0", types(F32, F64), types(F32, F64)},
    {Bitcast, "$0", types(I16, F16, BF16)},

    {FAdd, "$0 + $1"},
    {FSub, "$0 - $1"},
    {FMul, "$0 * $1"},
    {FDiv, "$0 / $1"},
    {FNeg, "-$0"},
    {FMulAdd, "fma$f($0, $1, $2)"},
    {FTrunc, "trunc$f($0)"},

    {AtomicLoad, "*($mvolatile $T*)&$l"},
    {AtomicStore, "*($mvolatile $T*)&$l = $1"},
});

/// Every other float op has the name of a function.
constexpr auto functions = std::to_array<Rule>({{Exp, "$n$f($0)"}, {Pow, "$n$f($0, $1)"}, {Fma, "$n$f($0, $1, $2)"}});

}  // namespace

const Rule* find_rule(const Target& target, const ir::Node& node, bool fast_math) {
  const auto fits = [&](const Rule& rule) {
    return rule.op == node.op && (rule.result & types(node.type)) != 0 && rule.level <= target.level &&
           (node.operands.empty() || (rule.operand & types(node.operands[0]->type)) != 0) &&
           std::array{true, node.no_wrap, fast_math, node.immediate != 0}[rule.when] &&
           rule.atomic.value_or(node.atomic.op) == node.atomic.op;
  };
  for (const std::span<const Rule> rules : {target.dialect->rules, std::span<const Rule>(c_family)}) {
    if (const auto found = std::ranges::find_if(rules, fits); found != rules.end()) return &*found;
  }
  const ir::Signature signature = info(node.op).signature;
  const bool is_function = signature == ir::Signature::Float || signature == ir::Signature::Math;
  return is_function ? &functions[node.operands.size() - 1] : nullptr;
}

bool has_op(const Target& target, ir::Op op, ir::Type type) {
  ir::Node node;
  node.op = op;
  node.type = type;
  return find_rule(target, node) != nullptr;
}

}  // namespace dc::source

// Loads and stores, best first: one scalar, one vector, a block of records and a shuffle, and last a gather or scatter.
#include <llvm/Analysis/VectorUtils.h>

#include "codegen/simd/emitter.hpp"

namespace dc::simd {
namespace {

using ir::Op;
using ir::Space;
using llvm::Align;

std::int64_t word_bytes(const ir::Node& access) { return ir::size_bytes(ir::accessed_type(access)); }
std::int64_t field_count(const ir::Node& access) { return static_cast<std::int64_t>(ir::accessed_count(access)); }

/// Whether reading whole records and shuffling them beats a gather of each field.
bool is_dense(std::int64_t apart, std::int64_t fields) {
  return apart >= fields && apart <= std::min<std::int64_t>(8 * fields, 16);
}

Align alignment_of(const ir::Node& access) {
  return Align(std::min<std::uint64_t>(word_bytes(access), access.access.alignment));
}

}  // namespace

llvm::Instruction* Emitter::tagged(llvm::Instruction* instruction, const Node& access) {
  instruction->setMetadata(llvm::LLVMContext::MD_alias_scope, alias_scopes_[access.access.root].first);
  instruction->setMetadata(llvm::LLVMContext::MD_noalias, alias_scopes_[access.access.root].second);
  return instruction;
}

bool Emitter::is_interleaved(const Node& access) const { return scratch_[access.access.root].word_bytes != 0; }

/// The address for one index. In private memory it is that of `lane`, or of lane 0.
Value* Emitter::address(const Node& access, Value* index, std::size_t field, Value* lane) {
  const Scratch::Slot& slot = scratch_[access.access.root];
  const std::uint64_t spread = is_interleaved(access) ? v_.lanes : 1;
  Value* start = roots_[access.access.root];
  if (fn_.roots[access.access.root].space == Space::Private) {
    start = v_.CreatePtrAdd(frame_, v_.getInt64(slot.offset));
    if (lane != nullptr && !shapes_.is_uniform_root(access.access.root)) {
      start = v_.CreatePtrAdd(
          start, v_.CreateMul(lane, v_.getInt64(is_interleaved(access) ? slot.word_bytes : slot.lane_bytes)));
    }
  }
  start = v_.CreatePtrAdd(start, v_.getInt64((access.access.offset + (field * word_bytes(access))) * spread));
  return v_.CreateGEP(llvm::ArrayType::get(v_.getInt8Ty(), access.access.scale * spread), start, index);
}

/// The address for each lane, in a form that the gather instructions take: 32-bit indices of words.
Value* Emitter::addresses(const Node& access, std::size_t field) {
  const ir::Root& root = fn_.roots[access.access.root];
  const Scratch::Slot& slot = scratch_[access.access.root];
  const std::uint64_t scale = access.access.scale * (is_interleaved(access) ? v_.lanes : 1);
  const bool has_copies = root.space == Space::Private && !shapes_.is_uniform_root(access.access.root);
  const std::uint64_t lane_bytes = is_interleaved(access) ? slot.word_bytes : slot.lane_bytes;
  const std::uint64_t unit = llvm::MinAlign(llvm::MinAlign(scale, word_bytes(access)), has_copies ? lane_bytes : 0);
  Value* index = vector(access.operands[0]);
  const bool fits = unit == scale || root.space != Space::Global ||
                    (fn_.guarded && (ir::small_limits::bytes >> 31) <= static_cast<std::int64_t>(unit));
  if (!fits) index = v_.CreateSExt(index, v_.vector_type(ir::Type::I64));
  if (unit != scale) index = v_.CreateMul(index, llvm::ConstantInt::get(index->getType(), scale / unit));
  if (has_copies)
    index =
        v_.CreateAdd(index, v_.ramp(index->getType()->getScalarType(), static_cast<std::int64_t>(lane_bytes / unit)));
  return v_.CreateGEP(v_.getIntNTy(8 * unit), address(access, v_.getInt64(0), field), index);
}

/// How many words lie between one lane's access and the next's, if the index is linear; else a huge number.
std::int64_t Emitter::words_apart(const Node& access) const {
  const Shape& index = shapes_[access.operands[0]];
  const std::int64_t bytes = index.stride * static_cast<std::int64_t>(access.access.scale);
  const bool is_regular = index.kind == Shape::Linear && fn_.roots[access.access.root].space != Space::Private &&
                          access.access.scale <= 1024;
  return is_regular && bytes % word_bytes(access) == 0 ? bytes / word_bytes(access) : INT32_MAX;
}

/// Whether the `bytes` that start `skipped` before the access at `index` are all in its root.
Value* Emitter::is_in_root(const Node& access, Value* index, std::uint64_t skipped, std::uint64_t bytes) {
  Value* offset =
      v_.CreateAdd(v_.CreateMul(index, v_.getInt64(access.access.scale)), v_.getInt64(access.access.offset - skipped));
  return v_.CreateICmpULT(offset, v_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, root_bytes_[access.access.root],
                                                           v_.getInt64(bytes - 1)));
}

Value* Emitter::gather(const Node& load, std::size_t field) {
  llvm::Type* type = v_.vector_type(ir::accessed_type(load));
  const Align alignment = alignment_of(load);
  Value* known = llvm::Constant::getNullValue(type);
  if (v_.target.has_gather && word_bytes(load) >= 4) {
    return tagged(v_.CreateMaskedGather(type, addresses(load, field), alignment, v_.to_bools(mask_), known), load);
  }
  if (v_.target.has_gather && fn_.roots[load.access.root].space != Space::Private) return gather_narrow(load, field);
  return v_.for_lanes(mask_, {either(load.operands[0])}, known, [&](const Values& lane_index, Value* lane) {
    return tagged(v_.CreateAlignedLoad(type->getScalarType(), address(load, lane_index[0], field, lane), alignment),
                  load);
  });
}

/// Gathers the aligned 32-bit word that holds each byte or half. Such a word never reaches into another page.
Value* Emitter::gather_narrow(const Node& load, std::size_t field) {
  Value* start = address(load, v_.getInt64(0), field);
  Value* index = vector(load.operands[0]);
  const bool fits = fn_.roots[load.access.root].space != Space::Global || (fn_.guarded && load.access.scale == 1);
  if (!fits) index = v_.CreateSExt(index, v_.vector_type(ir::Type::I64));
  Value* skew = v_.CreateAnd(v_.CreatePtrToInt(start, v_.getInt64Ty()), 3);
  Value* offsets = v_.CreateAdd(v_.CreateMul(index, llvm::ConstantInt::get(index->getType(), load.access.scale)),
                                v_.splat(v_.CreateTrunc(skew, index->getType()->getScalarType())));
  llvm::Type* words = v_.vector_type(ir::Type::I32);
  Value* where = v_.CreateGEP(v_.getInt32Ty(), v_.CreatePtrAdd(start, v_.CreateNeg(skew)), v_.CreateLShr(offsets, 2));
  Value* gathered = tagged(
      v_.CreateMaskedGather(words, where, Align(4), v_.to_bools(mask_), llvm::Constant::getNullValue(words)), load);
  return v_.CreateTrunc(v_.CreateLShr(gathered, v_.CreateShl(v_.CreateAnd(v_.CreateTrunc(offsets, words), 3), 3)),
                        v_.vector_type(ir::accessed_type(load)));
}

Values Emitter::gather_fields(const Node& load) {
  return llvm::map_to_vector<4>(llvm::seq(ir::accessed_count(load)), [&](std::size_t field) -> Value* {
    const bool is_wanted = load.op == Op::Load || uses_[load.results[field]->id] != 0;
    return is_wanted ? gather(load, field) : llvm::Constant::getNullValue(v_.vector_type(ir::accessed_type(load)));
  });
}

Values Emitter::broadcast(const Node& load, Value* index) {
  return llvm::map_to_vector<4>(llvm::seq(ir::accessed_count(load)), [&](std::size_t field) {
    return v_.splat(tagged(
        v_.CreateAlignedLoad(v_.scalar_type(ir::accessed_type(load)), address(load, index, field), alignment_of(load)),
        load));
  });
}

/// Neighbouring items often want one record, such as the object that their rays hit. A test for that costs little
/// beside several gathers.
Values Emitter::gather_record(const Node& load) {
  if (field_count(load) < 3 || shapes_.is_linear(load.operands[0]) ||
      fn_.roots[load.access.root].space == Space::Private)
    return gather_fields(load);
  Value* indices = vector(load.operands[0]);
  Value* first = v_.get_lane(v_.spill(indices, 0), v_.first_lane(mask_));
  Value* differ = v_.any(v_.restrict(mask_, v_.to_mask(v_.CreateICmpNE(indices, v_.splat(first)))));
  return v_.branch(differ, [&] { return gather_fields(load); }, [&] { return broadcast(load, first); });
}

void Emitter::scatter(const Node& store, std::size_t field) {
  const Align alignment = alignment_of(store);
  const Node* value = store.operands[field + 1];
  if (v_.target.has_masks && word_bytes(store) >= 4) {
    tagged(v_.CreateMaskedScatter(vector(value), addresses(store, field), alignment, v_.to_bools(mask_)), store);
    return;
  }
  v_.for_lanes(mask_, {either(store.operands[0]), either(value)}, nullptr, [&](const Values& operands, Value* lane) {
    return tagged(v_.CreateAlignedStore(operands[1], address(store, operands[0], field, lane), alignment), store);
  });
}

Values Emitter::load_block(const Node& load, std::int64_t apart) {
  const Node* index = load.operands[0];
  const std::int64_t fields = field_count(load);
  const std::int64_t word = word_bytes(load);
  const int lanes = static_cast<int>(v_.lanes);
  const int step = static_cast<int>(std::abs(apart));
  // An index that a running lane uses is not negative, so a rising one cannot have wrapped on the way to it.
  Line at = apart < 0 ? exact_line(index) : line(index);
  if (!shapes_[index].exact)
    at.base = v_.CreateSExt(v_.CreateTrunc(at.base, v_.scalar_type(index->type)), v_.getInt64Ty());
  const auto gather_all = [&] { return gather_fields(load); };
  llvm::Type* element = v_.scalar_type(ir::accessed_type(load));
  if (apart == 0) return v_.usually(at.holds, [&] { return broadcast(load, at.base); }, gather_all);

  // Whole elements of a buffer are in range if one field is. Any other gap between the lanes must be tested.
  const ir::Root& root = fn_.roots[load.access.root];
  const auto offset = static_cast<std::int64_t>(load.access.offset);
  const bool whole_records = root.space == Space::Global && load.access.scale == root.element_bytes &&
                             step * word == static_cast<std::int64_t>(root.element_bytes) && offset % word == 0 &&
                             offset + (fields * word) <= step * word;
  const int skipped = whole_records ? static_cast<int>(offset / word) : 0;
  Value* start = v_.CreatePtrAdd(address(load, extremes(at.base, index).first), v_.getInt64(-skipped * word));
  llvm::Type* type = llvm::FixedVectorType::get(element, lanes * step);
  const bool is_masked = mask_ != nullptr && v_.target.has_masks && apart == 1 && root.space != Space::Group;
  if (!is_masked && (mask_ != nullptr || (!whole_records && fields != step)))
    at.holds = both(at.holds, is_in_root(load, extremes(at.base, index).first, skipped * word, lanes * step * word));
  prefetch_ahead(load, start, lanes * step * word);
  return v_.usually(
      at.holds,
      [&] {
        if (is_masked)
          return Values{
              tagged(v_.CreateMaskedLoad(type, start, Align(word), mask_, llvm::Constant::getNullValue(type)), load)};
        Value* block = tagged(v_.CreateAlignedLoad(type, start, Align(word)), load);
        return llvm::map_to_vector<4>(llvm::seq(static_cast<int>(fields)), [&](int field) {
          return apart == 1 ? block : v_.shuffle(block, lanes, [&](int lane) {
            return ((apart > 0 ? lane : lanes - 1 - lane) * step) + skipped + field;
          });
        });
      },
      gather_all);
}

void Emitter::emit_load(const Node& load) {
  const Node* index = load.operands[0];
  const std::int64_t apart = words_apart(load);
  Values values;
  if (apart == 0 || is_dense(std::abs(apart), field_count(load))) {
    values = load_block(load, apart);
  } else if (shapes_.is_uniform(&load) || (shapes_.is_uniform(index) && is_interleaved(load))) {
    llvm::Type* type =
        shapes_.is_uniform(&load) ? v_.scalar_type(ir::accessed_type(load)) : v_.vector_type(ir::accessed_type(load));
    for (std::size_t field = 0; field < ir::accessed_count(load); ++field) {
      values.push_back(
          tagged(v_.CreateAlignedLoad(type, address(load, line(index).base, field), alignment_of(load)), load));
    }
  } else {
    values = gather_record(load);
  }
  values_[load.id] = values[0];
  for (const Node* result : load.results) values_[result->id] = values[result->immediate];
}

void Emitter::store_blended(const Node& store, Value* value, Value* start) {
  const Align alignment = alignment_of(store);
  if (mask_ != nullptr)
    value = v_.blend(mask_, value, tagged(v_.CreateAlignedLoad(value->getType(), start, alignment), store));
  tagged(v_.CreateAlignedStore(value, start, alignment), store);
}

void Emitter::store_block(const Node& store, std::int64_t apart) {
  const Node* index = store.operands[0];
  const int fields = static_cast<int>(field_count(store));
  const int lanes = static_cast<int>(v_.lanes);
  const int step = static_cast<int>(std::abs(apart));
  const Align alignment = alignment_of(store);
  Line at = apart < 0 ? exact_line(index) : line(index);
  if (!shapes_[index].exact)
    at.base = v_.CreateSExt(v_.CreateTrunc(at.base, v_.scalar_type(index->type)), v_.getInt64Ty());
  Value* start = address(store, extremes(at.base, index).first);

  // Word `i` of the block, as a position in the fields' vectors laid end to end; past them if it is in a gap.
  const auto lane_of = [&](int i) { return apart > 0 ? i / step : lanes - 1 - (i / step); };
  const Values values =
      llvm::map_to_vector<4>(llvm::drop_begin(store.operands), [&](const Node* value) { return vector(value); });
  const auto block = [&] {
    if (apart == 1) return values[0];
    if (apart == fields && fields * word_bytes(store) == 4 && lanes * 32 <= static_cast<int>(v_.target.register_bits)) {
      // The fields of a pixel that were computed in 32 bits go back together by shifts.
      Value* words = llvm::Constant::getNullValue(v_.vector_type(ir::Type::I32));
      for (int i = 0; i < fields; ++i)
        words = v_.CreateOr(v_.CreateShl(v_.CreateZExt(values[i], words->getType()), i * 32 / fields), words);
      return v_.CreateBitCast(words, llvm::FixedVectorType::get(values[0]->getType()->getScalarType(), lanes * fields));
    }
    return v_.shuffle(fields == 1 ? values[0] : llvm::concatenateVectors(v_, values), lanes * step,
                      [&](int i) { return i % step < fields ? (i % step * lanes) + lane_of(i) : -1; });
  };
  const auto plain = [&] { return store_whole(store, block, start), Values(); };
  const auto masked = [&] {
    Value* words =
        v_.shuffle(v_.to_bools(mask_), lanes * step, [&](int i) { return i % step < fields ? lane_of(i) : lanes; });
    return tagged(v_.CreateMaskedStore(block(), start, alignment, words), store), Values();
  };
  const auto scattered = [&] {
    for (int field = 0; field < fields; ++field) scatter(store, field);
    return Values();
  };
  if (fields == step && mask_ == nullptr) {
    v_.usually(at.holds, plain, scattered);
  } else if (apart == 1 && fn_.roots[store.access.root].space == Space::Group) {
    // No other thread can see this memory, and the next phase can read a whole store without waiting for the cache.
    v_.usually(
        both(at.holds, is_in_root(store, at.base, 0, lanes * word_bytes(store))),
        [&] { return store_blended(store, values[0], start), Values(); },
        [&] { return v_.usually(v_.target.has_masks ? at.holds : v_.getFalse(), masked, scattered); });
  } else if (v_.target.has_masks) {
    v_.usually(at.holds, masked, scattered);
  } else {
    // Where there is a masked store at all, it is slow.
    const bool can_mask = v_.target.has_word_masks && word_bytes(store) >= 4 && apart == 1;
    v_.usually(both(at.holds, v_.all(mask_)), plain,
               [&] { return v_.usually(can_mask ? at.holds : v_.getFalse(), masked, scattered); });
  }
}

void Emitter::emit_store(const Node& store) {
  const Node* index = store.operands[0];
  const std::int64_t apart = std::abs(words_apart(store));
  const std::int64_t fields = field_count(store);
  if (is_dense(apart, fields) && (apart == fields || v_.target.has_masks))
    return store_block(store, words_apart(store));
  const Align alignment = alignment_of(store);
  const bool has_copies =
      fn_.roots[store.access.root].space == Space::Private && !shapes_.is_uniform_root(store.access.root);
  for (std::int64_t field = 0; field < fields; ++field) {
    const Node* stored = store.operands[field + 1];
    if (!shapes_.is_uniform(index) || (has_copies && !is_interleaved(store))) {
      scatter(store, field);
      continue;
    }
    Value* where = address(store, line(index).base, field);
    if (has_copies) {
      store_blended(store, vector(stored), where);
      continue;
    }
    // The lanes race, so any may win.
    Value* value =
        shapes_.is_uniform(stored) ? scalar(stored) : v_.CreateExtractElement(vector(stored), v_.first_lane(mask_));
    tagged(v_.CreateAlignedStore(value, where, alignment), store);
  }
}

}  // namespace dc::simd

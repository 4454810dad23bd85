// JITLink does the linking, in memory that is then copied out and never run.
#include "jit/link.hpp"

#include <llvm/ExecutionEngine/JITLink/JITLink.h>
#include <llvm/ExecutionEngine/JITLink/aarch64.h>
#include <llvm/ExecutionEngine/JITLink/x86_64.h>

#include <algorithm>
#include <stdexcept>

namespace dc::jit {
namespace {

using namespace llvm;
using namespace llvm::jitlink;

/// Too far from any code for a direct call, so each goes through a word that the loader can fill in.
constexpr std::uint64_t far_address = std::uint64_t{1} << 62U;
/// Arm addresses data by pages of this size, whatever the system's are.
constexpr std::uint64_t page_bytes = 4096;

void copy_out(LinkGraph& graph, Linked& linked) {
  std::uint64_t start = UINT64_MAX;
  for (const Block* block : graph.blocks())
    start = std::min(start, alignDown(block->getAddress().getValue(), page_bytes));
  const Edge::Kind absolute =
      graph.getTargetTriple().isAArch64() ? Edge::Kind{aarch64::Pointer64} : Edge::Kind{x86_64::Pointer64};
  for (const Block* block : graph.blocks()) {
    const std::uint64_t offset = block->getAddress().getValue() - start;
    linked.code.resize(std::max<std::size_t>(linked.code.size(), offset + block->getSize()));
    if (!block->isZeroFill()) std::ranges::copy(block->getContent(), &linked.code[offset]);
    for (const Edge& edge : block->edges()) {
      if (edge.getKind() != absolute) continue;
      const Symbol& target = edge.getTarget();
      Fixup fixup{offset + edge.getOffset(), linked.names.size(), static_cast<std::uint64_t>(edge.getAddend())};
      if (target.isExternal()) {
        linked.names += target.getName().str() + '\0';
      } else {
        fixup.name_offset = Fixup::own_start;
        fixup.addend += target.getAddress().getValue() - start;
      }
      linked.fixups.push_back(fixup);
    }
  }
  for (const Symbol* symbol : graph.defined_symbols())
    linked.offsets[symbol->getName().str()] = symbol->getAddress().getValue() - start;
}

class Context final : public JITLinkContext {
 public:
  Context(InProcessMemoryManager& memory, Linked& linked, std::string& problem)
      : JITLinkContext(nullptr), memory_(memory), linked_(linked), problem_(problem) {}

  JITLinkMemoryManager& getMemoryManager() override { return memory_; }
  void notifyFailed(Error error) override { problem_ = toString(std::move(error)); }
  Error notifyResolved(LinkGraph& /*graph*/) override { return Error::success(); }
  void notifyFinalized(JITLinkMemoryManager::FinalizedAlloc allocation) override {
    consumeError(getMemoryManager().deallocate(std::move(allocation)));
  }

  void lookup(const LookupMap& symbols, std::unique_ptr<JITLinkAsyncLookupContinuation> next) override {
    AsyncLookupResult found;
    for (const auto& [name, flags] : symbols) found[name] = {orc::ExecutorAddr(far_address), JITSymbolFlags::Exported};
    next->run(std::move(found));
  }

  Error modifyPassConfig(LinkGraph& /*graph*/, PassConfiguration& passes) override {
    passes.PostFixupPasses.emplace_back(
        [this](LinkGraph& graph) { return copy_out(graph, linked_), Error::success(); });
    return Error::success();
  }

 private:
  InProcessMemoryManager& memory_;
  Linked& linked_;
  std::string& problem_;
};

}  // namespace

Linked link(const std::string& object_file) {
  auto graph = createLinkGraphFromObject({object_file, "kernel"});
  if (!graph) throw std::runtime_error(toString(graph.takeError()));
  const std::unique_ptr<InProcessMemoryManager> memory = cantFail(InProcessMemoryManager::Create());
  Linked linked;
  std::string problem;
  jitlink::link(std::move(*graph), std::make_unique<Context>(*memory, linked, problem));
  if (!problem.empty()) throw std::runtime_error(problem);
  return linked;
}

}  // namespace dc::jit

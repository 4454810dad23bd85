#include "runtime/built_image.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "passes/cost.hpp"
#include "passes/narrow_integers.hpp"
#include "passes/simplify.hpp"
#include "runtime/environment.hpp"

namespace dc::runtime {
namespace {

/// An image, and all that it points to.
struct Built {
  void describe(const ir::Function& code);

  std::mutex mutex;
  bool is_ready = false;
  std::string text;
  ir::Declaration declaration;
  std::vector<abi::Root> roots;
  std::vector<abi::Site> sites;
  abi::KernelImage image{};
};

struct Images {
  std::mutex mutex;
  std::map<std::tuple<const DeviceState*, std::uint64_t, std::uint64_t>, Built> by_hash;
};

void Built::describe(const ir::Function& code) {
  declaration = static_cast<const ir::Declaration&>(code);
  roots.clear();
  for (const ir::Root& root : declaration.roots) {
    if (root.space != ir::Space::Global) break;
    const auto number = static_cast<std::uint32_t>(roots.size());
    roots.push_back({root.argument_offset, root.element_bytes, root.alignment, ir::is_read(code, number) ? 1U : 0U,
                     ir::is_written(code, number) ? 1U : 0U, root.name.c_str()});
  }
  sites.clear();
  for (const ir::Site& site : declaration.sites) {
    sites.push_back({site.kind, site.text.c_str(), site.types.c_str(),
                     site.location.line != 0 ? declaration.files[site.location.file].c_str() : "", site.location.line});
  }
  image.version = abi::version;
  image.flags = ir::flags_of(code);
  image.name = declaration.name.c_str();
  image.argument_bytes = code.argument_bytes;
  image.root_count = roots.size();
  image.roots = roots.data();
  image.site_count = sites.size();
  image.sites = sites.data();
  image.group_bytes = ir::bytes_in(code, ir::Space::Group, abi::Sizing::fixed);
  image.group_bytes_per_item = ir::bytes_in(code, ir::Space::Group, abi::Sizing::per_item);
  image.private_bytes = ir::bytes_in(code, ir::Space::Private, abi::Sizing::fixed);
  image.cost = passes::cost_of(code);
  image.checked_ir = image.fast_ir = text.c_str();
  image.guard = [](const abi::Launch* /*launch*/, const abi::Box* /*box*/) { return true; };
}

}  // namespace

const abi::KernelImage& build_image(DeviceState& device, const ir::Function& code) {
  std::string text = ir::print(code);
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  auto& images = immortal<Images>();
  std::unique_lock finding(images.mutex);
  Built& built = images.by_hash[{&device, hash.high64, hash.low64}];
  finding.unlock();

  const std::lock_guard building(built.mutex);
  if (built.is_ready) return built.image;
  if (environment().dumps("ir")) fmt::print(stderr, "// Built for {}.\n{}\n", device.info().id, text);
  ir::verify(code);
  built.text = std::move(text);
  built.describe(code);
  built.image.hash = {hash.high64, hash.low64};
  device.backend->compile(built.image);
  if (Lock lock = lock_runtime(); device.discrete != nullptr) device.kernel(lock, built.image, Version::fast);
  built.is_ready = true;
  return built.image;
}

bool can_rebuild(const DeviceInfo& device, const abi::KernelImage& image) {
  constexpr std::uint64_t ruled_out =
      abi::serial | abi::sixteen_lanes | abi::query | abi::cpu_only | abi::debug_info | abi::unoptimised;
  const bool runs_host_code = device.kind == DeviceKind::simulator && device.capabilities.host_memory;
  return (image.flags & ruled_out) == 0 && !runs_host_code;
}

ir::Function code_to_rebuild(const DeviceState& device, const abi::KernelImage& image, Version version) {
  ir::Function code = ir::parse(version == Version::fast ? image.fast_ir : image.checked_ir);
  code.guarded = true;
  if (version == Version::checked) code = passes::simplify(passes::narrow_integers(code, ir::Type::I32));
  code.rebuilt = true;
  if (depends_on_lanes(code)) code.choices.lanes = device.backend->lanes(image);
  return code;
}

bool depends_on_lanes(const ir::Function& code) {
  return ir::contains(code.body, [](const ir::Node* node) {
    const ir::OpInfo& op = ir::info(node->op);
    return op.effects == ir::Effects::Subgroup || op.signature == ir::Signature::Collective ||
           node->op == ir::Op::Lane || node->op == ir::Op::SubgroupSize;
  });
}

}  // namespace dc::runtime

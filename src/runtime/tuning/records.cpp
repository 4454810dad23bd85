#include "runtime/tuning/records.hpp"

#include <fmt/format.h>

#include <bit>
#include <sstream>

#include "runtime/built_image.hpp"
#include "runtime/disk_cache.hpp"

namespace dc::runtime {
namespace {

/// In items times `KernelImage::cost`: about a microsecond on the CPU.
constexpr double least_work = 65536;

struct Record {
  ir::Choices choices;
  std::optional<const abi::KernelImage*> image{};  ///< Once it has been asked for.
};

using Table = std::map<Signature, Record>;

/// A line for each record: the three words of its signature, and then its choices.
void read_table(const DeviceInfo& device, Table& table) {
  std::istringstream text(cache_load(tuning_key(device)).value_or(""));
  for (Signature signature{}; text >> signature[0] >> signature[1] >> signature[2];) {
    Record record;
    for (const auto& [name, choice] : ir::choice_names) text >> record.choices.*choice;
    table.emplace(signature, record);
  }
}

void write_table(const DeviceInfo& device, const Table& table) {
  std::string text;
  for (const auto& [signature, record] : table) {
    text += fmt::format("{}", fmt::join(signature, " "));
    for (const auto& [name, choice] : ir::choice_names) text += fmt::format(" {}", record.choices.*choice);
    text += '\n';
  }
  cache_store(tuning_key(device), text);
}

struct Tables {
  Table& of(DeviceState& device) {
    Table& table = by_device[&device];
    if (const std::uint64_t generation = cache_generation(); device.tuning_generation != generation) {
      table.clear();
      read_table(device.info(), table);
      device.has_tuning = !table.empty();
      device.tuning_generation = generation;
    }
    return table;
  }

  std::mutex mutex;
  std::map<const DeviceState*, Table> by_device;
};

std::uint64_t volume(const std::array<std::uint64_t, 3>& size) { return size[0] * size[1] * size[2]; }

}  // namespace

std::string tuning_key(const DeviceInfo& device) {
  return fmt::format("tuning\n{}\n{}\n{}\n{}", DC_VERSION, device.name, device.driver, device.compute_units);
}

Signature signature_of(const Request& request) {
  const abi::Launch& launch = request.launch;
  const auto class_of = [](std::uint64_t size) { return static_cast<std::uint64_t>(std::bit_width(size) / 2); };
  const std::uint64_t group = launch.group_size[0] | (launch.group_size[1] << 12U) | (launch.group_size[2] << 24U);
  return {request.image->hash[0], request.image->hash[1],
          class_of(volume(launch.extent)) | (class_of(launch.extent[0]) << 8U) | (group << 16U)};
}

bool is_worth_tuning(const Request& request) {
  const std::uint64_t items = volume(request.launch.extent) * volume(request.launch.group_size);
  return static_cast<double>(items) * static_cast<double>(request.image->cost) >= least_work;
}

bool has_records(DeviceState& device) {
  if (device.tuning_generation != cache_generation()) {
    auto& tables = immortal<Tables>();
    const std::lock_guard lock(tables.mutex);
    tables.of(device);
  }
  return device.has_tuning;
}

std::optional<ir::Choices> recorded_choices(DeviceState& device, const Request& request) {
  auto& tables = immortal<Tables>();
  const std::lock_guard lock(tables.mutex);
  const Table& table = tables.of(device);
  const auto found = table.find(signature_of(request));
  return found != table.end() ? std::optional(found->second.choices) : std::nullopt;
}

void record_choices(DeviceState& device, const Request& request, const ir::Choices& choices) {
  auto& tables = immortal<Tables>();
  const std::lock_guard lock(tables.mutex);
  Table& table = tables.of(device);
  table.insert_or_assign(signature_of(request), Record{choices});
  device.has_tuning = true;
  read_table(device.info(), table);  // Another process may have added some.
  write_table(device.info(), table);
}

const abi::KernelImage* tuned_image(DeviceState& device, const Request& request) {
  auto& tables = immortal<Tables>();
  const std::lock_guard lock(tables.mutex);
  Table& table = tables.of(device);
  const auto found = table.find(signature_of(request));
  if (found == table.end() || found->second.choices == ir::Choices{}) return nullptr;
  Record& record = found->second;
  try {
    if (!record.image) record.image = &build_with(device, *request.image, record.choices);
  } catch (const Error&) {
    record.image = nullptr;  // The kernel as it is gives the same results.
  }
  return record.image.value_or(nullptr);
}

const abi::KernelImage& build_with(DeviceState& device, const abi::KernelImage& image, const ir::Choices& choices) {
  ir::Function code = code_to_rebuild(device, image);
  const unsigned lanes = choices.lanes != 0 ? choices.lanes : code.choices.lanes;
  code.choices = choices;
  code.choices.lanes = lanes;
  return build_image(device, code);
}

}  // namespace dc::runtime

#include "actor/letters.hpp"

#include <fmt/core.h>

#include <utility>

#include "runtime/backend.hpp"
#include "runtime/binding.hpp"

namespace dc::actor {

Reason Reason::of(std::string text) {
  const auto own = std::make_shared<const std::string>(std::move(text));
  return {.text = *own, .own_text = own};
}

Reason Reason::of(const abi::KernelImage& image, const detail::Caught& caught) {
  const bool is_host_code = caught.site > image.site_count;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): see `Caught`.
  return {.site = is_host_code ? reinterpret_cast<const abi::Site*>(caught.site) : &image.sites[caught.site - 1],
          .caught = caught};
}

DeadLetter Letter::open() const {
  runtime::Fault fault{.reason = std::string(reason.text), .file = {}};
  if (reason.site != nullptr) {
    fault = runtime::describe_fault(*reason.site,
                                    {0, {}, static_cast<std::int64_t>(reason.caught.index), reason.caught.extent});
  }
  return {std::string(family), actor, std::move(fault.reason), std::move(fault.file), fault.line, time, type, bytes};
}

void Letters::add(Letter letter) {
  const std::lock_guard lock(mutex_);
  ++count_;
  letters_.push_back(std::move(letter));
  if (letters_.size() > most_) letters_.pop_front();
}

std::vector<DeadLetter> Letters::read(Then then) {
  std::unique_lock lock(mutex_);
  const std::deque<Letter> copy = then == Then::keep ? letters_ : std::exchange(letters_, {});
  lock.unlock();
  std::vector<DeadLetter> opened;
  opened.reserve(copy.size());
  for (const Letter& letter : copy) opened.push_back(letter.open());
  return opened;
}

std::uint64_t Letters::count() const {
  const std::lock_guard lock(mutex_);
  return count_;
}

void throw_other_message(const MessageType& held, const MessageType& wanted) {
  const auto name = [](const MessageType& type) { return runtime::name_of({type.id, type.size_bytes, {}}); };
  throw Error(ErrorKind::invalid_argument,
              fmt::format("the dead letter holds {}, not {}; test it with holds<M>() first", name(held), name(wanted)));
}

}  // namespace dc::actor

// The two functions of Boost.Context that `sim` needs, on the C library's contexts. A cross compiler comes without
// Boost.
#include <ucontext.h>

#include <boost/context/detail/fcontext.hpp>
#include <new>

namespace boost::context::detail {
namespace {

struct Context {
  ucontext_t registers;
  void (*entry)(transfer_t);
};

thread_local transfer_t arriving;
thread_local Context* destination;

}  // namespace

fcontext_t make_fcontext(void* sp, std::size_t size, void (*fn)(transfer_t)) {
  auto* context = new (static_cast<Context*>(sp) - 1) Context{{}, fn};
  getcontext(&context->registers);
  context->registers.uc_stack = {
      .ss_sp = static_cast<char*>(sp) - size, .ss_flags = 0, .ss_size = size - sizeof(Context)};
  makecontext(&context->registers, [] { destination->entry(arriving); }, 0);
  return context;
}

transfer_t jump_fcontext(fcontext_t to, void* vp) {
  Context here{};
  arriving = {&here, vp};
  destination = static_cast<Context*>(to);
  swapcontext(&here.registers, &destination->registers);
  return arriving;
}

}  // namespace boost::context::detail

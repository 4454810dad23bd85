// Runs passes on IR text, and prints the result as IR or as a device's source.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <map>

#include "codegen/source/program.hpp"
#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "passes/hoist_checks.hpp"
#include "passes/peel_borders.hpp"
#include "passes/table.hpp"

namespace {

std::string read_all(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(path.empty() ? std::cin : file), {}};
}

dc::ir::Function derive(const dc::ir::Function& fn, const std::string& version) {
  if (fn.kind == dc::ir::Kind::Helper) throw std::invalid_argument(" only a kernel has versions");
  dc::passes::GuardedKernel guarded = dc::passes::hoist_checks(fn);
  if (version == "guard" || version == "fast") return std::move(version == "guard" ? guarded.guard : guarded.fast);
  std::optional<dc::passes::Interior> interior = dc::passes::peel_borders(guarded.fast);
  if (!interior) throw std::invalid_argument(" this kernel has no borders");
  return std::move(version == "span" ? interior->span : interior->code);
}

}  // namespace

int main(int argc, char** argv) {
  std::map<std::string, dc::passes::NamedPass> known;
  for (const dc::passes::NamedPass& pass : dc::passes::all_passes()) known.emplace(pass.name, pass);

  std::string path;
  std::vector<std::string> passes;
  CLI::App app("Runs passes on DotCompute IR");
  app.add_option("file", path, "IR text; standard input by default")->check(CLI::ExistingFile);
  app.add_option("-p,--pass", passes, "Passes to run, in order")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(known));
  std::string version;
  app.add_option("--version", version, "After the passes, take this product of check hoisting or border peeling")
      ->check(CLI::IsMember({"guard", "fast", "interior", "span"}));
  std::string form = "ir";
  unsigned architecture = 75;
  app.add_option("--emit", form, "What to print")->check(CLI::IsMember({"ir", "cuda", "opencl"}));
  app.add_option("--sm", architecture, "The CUDA architecture, as in 90");
  CLI11_PARSE(app, argc, argv);

  try {
    dc::ir::Function fn = dc::ir::parse(read_all(path));
    dc::ir::verify(fn);
    for (const std::string& name : passes) {
      if (known[name].needs_grid && fn.kind != dc::ir::Kind::Grid) {
        throw std::invalid_argument(fmt::format(" pass '{}' takes only a grid kernel", name));
      }
      fn = known[name].run(fn);
      dc::ir::verify(fn);
    }
    if (!version.empty()) fn = derive(fn, version);
    const dc::source::Target target = form == "cuda" ? dc::source::cuda_target(architecture)
                                                     : dc::source::Target{.dialect = &dc::source::opencl, .level = 2};
    std::cout << (form == "ir" ? dc::ir::print(fn) : generate(fn, target).source);
  } catch (const std::exception& error) {
    std::cerr << (path.empty() ? "<stdin>" : path) << ':' << error.what() << '\n';
    return 1;
  }
}

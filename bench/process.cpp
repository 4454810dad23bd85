#include "process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include <filesystem>

namespace bench {

std::string own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::optional<std::string> output_of(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  std::FILE* capture = std::tmpfile();
  if (capture == nullptr) return std::nullopt;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(capture), STDOUT_FILENO);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0) waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&actions);
  std::fseek(capture, 0, SEEK_END);
  std::string text(static_cast<std::size_t>(std::ftell(capture)), '\0');
  std::fseek(capture, 0, SEEK_SET);
  text.resize(std::fread(text.data(), 1, text.size(), capture));
  std::fclose(capture);
  return status == 0 ? std::optional(text) : std::nullopt;
}

}  // namespace bench

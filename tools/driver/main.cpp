// cotan-c++ and cotan-cc: Clang, with the configuration that loads the plugin and links the
// runtime.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <string>
#include <vector>

int main(int argc, char **argv) {
  std::error_code error;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", error);
  const std::filesystem::path configuration =
      self.parent_path().parent_path() / "lib/cotan/cotan.cfg";
  if (error || !std::filesystem::exists(configuration, error)) {
    std::fprintf(stderr,
                 "%s: error: cannot find %s. Keep bin/ and lib/ together, or link to this program "
                 "instead of copying it.\n",
                 argv[0], configuration.c_str());
    return 1;
  }
  std::string clang = COTAN_CLANG, option = "--config=" + configuration.string();
  std::vector<char *> arguments{clang.data(), option.data()};
  arguments.insert(arguments.end(), argv + 1, argv + argc + 1);
  execv(clang.c_str(), arguments.data());
  std::fprintf(stderr, "%s: error: cannot run %s: %s. Install Clang 22.\n", argv[0], clang.c_str(),
               std::strerror(errno));
  return 1;
}

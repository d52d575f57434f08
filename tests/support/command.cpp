#include "support/command.h"

#include <sys/wait.h>

#include <cstdlib>

#include "quadrille/module/plugin_loader.h"
#include "support/files.h"

namespace quadrille::testing {

std::string quoteForShell(const std::string& word) {
  std::string text = "'";
  for (const char character : word) text += character == '\'' ? std::string("'\\''") : std::string(1, character);
  return text + "'";
}

CommandResult runShell(const std::string& script) {
  const TemporaryDirectory directory;
  const std::string out = directory / "out", err = directory / "err";
  const int status =
      std::system(("(" + script + ") </dev/null >" + quoteForShell(out) + " 2>" + quoteForShell(err)).c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), readFile(out), readFile(err)};
}

CommandResult runQuadrille(const std::vector<std::string>& arguments, const std::string& prefix) {
  std::string script = prefix + " " + quoteForShell(getInstallationRoot() + "/bin/quadrille");
  for (const std::string& argument : arguments) script += " " + quoteForShell(argument);
  return runShell(script);
}

}  // namespace quadrille::testing

#pragma once

namespace skewscope {

/// Runs the command that the arguments name, or the window, and gives the exit status.
int runCommandLine(int& argc, char** argv);

} // namespace skewscope

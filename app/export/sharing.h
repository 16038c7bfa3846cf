#pragma once

namespace skewscope {

class Commands;
class MainWindow;

/// Gives the window its commands to compare, copy, export and redact, in the top bar and in the context menus.
void addSharingCommands(MainWindow& window, Commands& commands);

} // namespace skewscope

#pragma once

#include "app/window/preferences.h"

namespace skewscope {

/// The first call must come before anything else sets a palette, as it notes the system's.
void applyThemeChoice(preferences::ThemeChoice choice);
/// Applies it and remembers it.
void chooseTheme(preferences::ThemeChoice choice);
/// From light to dark, or back.
void toggleTheme();

} // namespace skewscope

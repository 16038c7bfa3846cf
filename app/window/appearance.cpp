#include "app/window/appearance.h"

#include "widgets/theme.h"

#include <QGuiApplication>
#include <QPalette>

namespace skewscope {

using preferences::ThemeChoice;

void applyThemeChoice(ThemeChoice choice)
{
    static const bool isSystemDark = Theme::of(QGuiApplication::palette()).isDark;
    const bool isDark = choice == ThemeChoice::System ? isSystemDark : choice == ThemeChoice::Dark;
    applyTheme(isDark ? Theme::dark() : Theme::light());
}

void chooseTheme(ThemeChoice choice)
{
    preferences::setTheme(choice);
    applyThemeChoice(choice);
}

void toggleTheme()
{
    chooseTheme(Theme::of(QGuiApplication::palette()).isDark ? ThemeChoice::Light : ThemeChoice::Dark);
}

} // namespace skewscope

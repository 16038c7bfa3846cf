#include "app/window/runwindow.h"

#include "app/window/appearance.h"
#include "app/window/mainwindow.h"

#include <QApplication>

namespace skewscope {

int runWindow(const SourceRequest& request)
{
    // The log loads while the window is being built.
    Session session;
    if (!request.location.isEmpty())
        session.open(request);

    applyThemeChoice(preferences::theme());
    QApplication::setWindowIcon(QIcon(":/skewscope.svg"));
    MainWindow window(session);
    window.show();
    return QApplication::exec();
}

} // namespace skewscope

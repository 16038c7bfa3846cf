#pragma once

#include "model/core/result.h"
#include "widgets/charts/view.h"

#include <QImage>

#include <functional>

namespace skewscope {

/// Something to draw. It owns all that it needs, so it can be drawn later and on any one thread.
struct Picture {
    QString title;
    QSize size; ///< in pixels
    std::function<void(QPainter&, const Canvas&)> paint;
    double scale = 1; ///< how much larger than on a plain screen everything is drawn
};

enum class PictureFormat : std::uint8_t { Png, Svg, Pdf };

/// By the file name's suffix.
Result<PictureFormat> pictureFormatOf(const QString& path);

/// Null where memory does not suffice.
QImage toImage(const Picture& picture, const Theme& theme);
/// Its labels stay text.
QByteArray toSvg(const Picture& picture, const Theme& theme);

/// Writes the file whole or not at all.
[[nodiscard]] std::optional<Error> savePicture(const Picture& picture, const Theme& theme, const QString& path);

} // namespace skewscope

#include "model/core/textpool.h"

namespace skewscope {

TextPool TextPool::mapped(const std::function<QByteArray(const QByteArray&, TextKind)>& rewrite) const
{
    TextPool result = *this;
    for (Entry& entry : result.m_entries) {
        if (!entry.bytes.isEmpty())
            entry.bytes = rewrite(entry.bytes, entry.kind);
    }
    return result;
}

} // namespace skewscope

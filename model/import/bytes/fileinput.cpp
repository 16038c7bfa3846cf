#include "model/import/bytes/fileinput.h"

#include "model/core/limits.h"
#include "model/core/outputfile.h"
#include "model/text/format.h"
#include "model/text/words.h"

#include <QDir>
#include <QTemporaryFile>

#include <mutex>

namespace skewscope {

struct Spool::Storage {
    std::mutex mutex;
    QTemporaryFile file;
    std::int64_t size = 0;
};

namespace {

class FileInput : public Input {
public:
    QFile file;

protected:
    std::size_t fetch(std::span<char> space) override
    {
        const qint64 count = file.read(space.data(), std::ssize(space));
        if (count < 0)
            setHealth(Health::Failed);
        return static_cast<std::size_t>(std::max<qint64>(count, 0));
    }
};

class SpoolInput : public Input {
public:
    SpoolInput(std::shared_ptr<Spool::Storage> storage, Spool::Extent extent)
        : m_storage(std::move(storage))
        , m_unread(extent)
    {
    }

protected:
    std::size_t fetch(std::span<char> space) override
    {
        const std::scoped_lock lock(m_storage->mutex);
        m_storage->file.seek(m_unread.offset);
        const qint64 count =
            std::max<qint64>(0, m_storage->file.read(space.data(), std::min<qint64>(std::ssize(space), m_unread.size)));
        m_unread = {m_unread.offset + count, m_unread.size - count};
        return static_cast<std::size_t>(count);
    }

private:
    std::shared_ptr<Spool::Storage> m_storage;
    Spool::Extent m_unread;
};

} // namespace

Result<std::unique_ptr<Input>> openFile(const QString& path, std::int64_t offset)
{
    constexpr auto mode = QIODevice::ReadOnly | QIODevice::Unbuffered;
    auto input = std::make_unique<FileInput>();
    input->file.setFileName(path);
    if (!(path == "-" ? input->file.open(0, mode) : input->file.open(mode))
        || (offset > 0 && !input->file.seek(offset)))
        return Error{input->file.errorString()};
    return std::unique_ptr<Input>(std::move(input));
}

Error cannotOpen(const QString& location, const Error& cause)
{
    return {"Cannot open " + (location == "-" ? "standard input" : QDir::toNativeSeparators(location)) + ": "
                + cause.message + '.',
            withCapital(cause.message) + '.'};
}

Spool::Spool()
    : m_storage(std::make_shared<Storage>())
{
}

Result<Spool::Extent> Spool::append(Input& input, const std::function<bool()>& keepGoing)
{
    QFile& file = m_storage->file;
    const std::int64_t start = m_storage->size;
    bool written = file.isOpen() || file.open(QIODevice::ReadWrite | QIODevice::Unbuffered);
    for (std::string_view bytes; written && !(bytes = input.peek(1 << 20)).empty(); input.skip(bytes.size())) {
        if (!keepGoing())
            return Error{"loading was cancelled"};
        if (m_storage->size > limits::unpackedBytes)
            return Error{"it unpacks to more than the limit of " + formatBytes(limits::unpackedBytes)};
        const std::scoped_lock lock(m_storage->mutex);
        written = file.seek(m_storage->size) && writeAll(file, bytes);
        m_storage->size += std::ssize(bytes);
    }
    if (!written)
        return Error{"it cannot be unpacked into " + QDir::toNativeSeparators(QDir::tempPath()) + ": "
                     + file.errorString()};
    return Extent{start, m_storage->size - start};
}

std::unique_ptr<Input> Spool::open(Extent extent) const
{
    return std::make_unique<SpoolInput>(m_storage, extent);
}

} // namespace skewscope

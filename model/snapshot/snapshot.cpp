#include "model/snapshot/snapshot.h"

#include "model/bytes/input.h"
#include "model/core/format.h"
#include "model/core/outputfile.h"
#include "model/snapshot/snapshotjson.h"

#include <QFile>
#include <QFileInfo>

#include <zstd.h>

namespace skewscope {
namespace {

/// About fifteen million tasks.
constexpr qsizetype maxJsonBytes = qsizetype{2} << 30;

bool isCompressed(QByteArrayView bytes)
{
    return bytes.startsWith("\x28\xB5\x2F\xFD");
}

struct Unpacked {
    QByteArray text;
    bool isWhole = false;
};

/// Stops once it has at least `enough` bytes.
Unpacked unpack(const QByteArray& bytes, qsizetype enough)
{
    if (!isCompressed(bytes))
        return {bytes, true};
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    ZSTD_inBuffer input{bytes.constData(), static_cast<std::size_t>(bytes.size()), 0};
    Unpacked unpacked;
    while (!unpacked.isWhole && unpacked.text.size() < enough) {
        const qsizetype filled = unpacked.text.size();
        unpacked.text.resize(std::min(enough, 2 * filled + 8 * bytes.size()));
        ZSTD_outBuffer output{unpacked.text.data(), static_cast<std::size_t>(unpacked.text.size()),
                              static_cast<std::size_t>(filled)};
        const std::size_t result = ZSTD_decompressStream(context.get(), &output, &input);
        unpacked.text.resize(static_cast<qsizetype>(output.pos));
        unpacked.isWhole = result == 0;
        if (ZSTD_isError(result) || output.pos < output.size)
            break;
    }
    return unpacked;
}

constexpr qsizetype signatureBytes = 64;
constexpr qsizetype storedSignatureBytes = ZSTD_BLOCKSIZE_MAX + signatureBytes;

QByteArray unpackedStart(const QByteArray& storedStart)
{
    return unpack(storedStart, signatureBytes).text.left(signatureBytes);
}

bool hasSignature(const QByteArray& start)
{
    return start.contains("\"skewscope-snapshot\"");
}

Error tooLarge()
{
    return {"This snapshot is larger than the limit of " + formatBytes(maxJsonBytes) + " of JSON."};
}

} // namespace

QByteArray encodeSnapshot(const Application& application)
{
    const QByteArray text = snapshot::writeJson(application);
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    QByteArray bytes(static_cast<qsizetype>(ZSTD_compressBound(text.size())), Qt::Uninitialized);
    const std::size_t size = ZSTD_compress2(context.get(), bytes.data(), bytes.size(), text.data(), text.size());
    if (ZSTD_isError(size))
        throw std::bad_alloc(); // nothing else can fail, with a buffer of that size
    bytes.resize(static_cast<qsizetype>(size));
    return bytes;
}

Result<std::shared_ptr<const Application>> decodeSnapshot(const QByteArray& bytes)
{
    const auto declaredBytes = ZSTD_getFrameContentSize(bytes.constData(), bytes.size());
    if (declaredBytes < ZSTD_CONTENTSIZE_ERROR && declaredBytes >= maxJsonBytes)
        return tooLarge();
    Unpacked unpacked = unpack(bytes, maxJsonBytes);
    if (unpacked.text.size() >= maxJsonBytes)
        return tooLarge();
    if (!unpacked.isWhole)
        return snapshot::damaged();
    return snapshot::readJson(std::move(unpacked.text));
}

std::optional<Error> saveSnapshot(const Application& application, const QString& path)
{
    const QByteArray bytes = encodeSnapshot(application);
    if (ZSTD_getFrameContentSize(bytes.constData(), bytes.size()) >= maxJsonBytes)
        return tooLarge();
    return writeFile(path, bytes);
}

Result<std::shared_ptr<const Application>> loadSnapshot(const QString& path)
{
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        return Error{"Cannot read " + path + ": " + file.errorString() + '.'};
    if (file.size() >= maxJsonBytes)
        return tooLarge();
    return decodeSnapshot(file.readAll());
}

Result<std::shared_ptr<const Application>> loadSnapshot(Input& input)
{
    QByteArray bytes;
    for (std::string_view block; !(block = input.peek(1 << 20)).empty(); input.skip(block.size())) {
        if (bytes.size() + std::ssize(block) >= maxJsonBytes)
            return tooLarge();
        bytes.append(block.data(), std::ssize(block));
    }
    return decodeSnapshot(bytes);
}

bool startsWithSnapshot(Input& input)
{
    const std::string_view stored = input.peek(storedSignatureBytes);
    return hasSignature(unpackedStart(QByteArray::fromRawData(stored.data(), std::ssize(stored))));
}

bool isSnapshotFile(const QString& path)
{
    QFile file(path);
    if (!QFileInfo(path).isFile() || !file.open(QIODevice::ReadOnly))
        return false;
    const QByteArray start = unpackedStart(file.read(storedSignatureBytes));
    // One that is cut within its first block yields nothing, and is still better reported as a snapshot.
    return hasSignature(start) || (start.isEmpty() && path.endsWith(".skewscope"));
}

} // namespace skewscope

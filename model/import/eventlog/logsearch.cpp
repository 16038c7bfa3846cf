#include "model/import/eventlog/logsearch.h"

#include "model/core/limits.h"
#include "model/core/parallel.h"
#include "model/import/bytes/codec.h"
#include "model/import/bytes/fileinput.h"
#include "model/import/eventlog/rolledname.h"
#include "model/text/format.h"

#include <QDirIterator>
#include <QRegularExpression>

namespace skewscope {

namespace {

using Opened = Result<std::unique_ptr<Input>>;
using OpenAt = std::function<Opened(std::int64_t offset)>;

constexpr std::int64_t tailBytes = 64 << 10;

/// Hadoop's checksums, macOS's resource forks, and a part that the History Server is still compacting.
bool isClutter(const QString& path)
{
    return QStringView(path).sliced(path.lastIndexOf('/') + 1).startsWith('.') || path.contains(u"__MACOSX/")
        || path.endsWith(u".compact.inprogress");
}

bool isNamedLikeALog(const QString& path)
{
    static const QRegularExpression name(
        R"(/(app-\d|application_\d|local-\d|spark-[0-9a-f]{8})[^/]*$|\.(zstd?|lz4|lzf|snappy|inprogress)$)");
    return path.contains(name) && !path.contains(u"/appstatus_") && !parseRolledName(path);
}

/// Opens members of a zip on disk, one at a time. Going back means reading the zip's directory again.
class ZipCursor {
public:
    explicit ZipCursor(QString path)
        : m_path(std::move(path))
    {
    }

    Opened open(int position)
    {
        if (!m_archive || position <= m_position) {
            m_archive.emplace(m_path);
            m_position = -1;
        }
        for (; m_position < position; ++m_position) {
            if (!m_archive->next()) {
                m_archive.reset();
                return Error{"the archive changed while it was read"};
            }
        }
        return m_archive->contents();
    }

private:
    QString m_path;
    std::optional<ArchiveReader> m_archive;
    int m_position = -1;
};

class Search {
public:
    Search(const ProgressCallback& progress, LogSearch purpose, std::vector<LogPart>& unreadableLogs)
        : m_progress(progress)
        , m_purpose(purpose)
        , m_unreadableLogs(unreadableLogs)
    {
    }

    Result<std::vector<FoundFile>> run(const QString& path)
    {
        const QFileInfo info(path);
        if (info.isDir())
            searchFolder(path);
        else if (const auto rolled = info.isFile() ? parseRolledName(path) : std::nullopt)
            searchSiblings(info, *rolled);
        else if (info.isFile() && info.fileName().startsWith(u"appstatus_"))
            searchFolder(info.path());
        else
            takeSingleFile(info);

        if (m_error)
            return *m_error;
        if (!m_found.empty())
            return std::move(m_found);
        if (m_metEncryption)
            return lockedArchive();
        if (m_metDamage)
            return damagedArchive();
        return m_unreadable.value_or(Error{"it holds no Spark event log"});
    }

private:
    static Error lockedArchive() { return {"the archive is locked with a password. Unpack it first"}; }
    static Error damagedArchive() { return {"the archive is damaged or cut short before any event log"}; }

    void addUnreadable(const QString& path, const Error& cause)
    {
        m_unreadableLogs.push_back({.path = path, .open = [cause]() -> Opened { return cause; }});
    }

    bool keepGoing()
    {
        if (!m_error && m_progress && !m_progress(0, unknown))
            m_error = Error{"loading was cancelled"};
        return !m_error;
    }

    bool admitFile()
    {
        if (++m_filesSeen > limits::filesSearched)
            m_error = Error{"it holds more files than the limit of " + formatCount(limits::filesSearched)};
        return keepGoing();
    }

    /// It may be a pipe, so the input that was peeked at is the one to read.
    void takeSingleFile(const QFileInfo& info)
    {
        const QString path = info.filePath();
        Opened opened = openFile(path);
        if (!opened) {
            m_error = opened.error();
            return;
        }
        const bool isRegular = path != "-" && info.isFile();
        const StoredForm form = peekStoredForm(**opened);
        if (form.archive != ArchiveKind::None)
            return searchArchive(path, form, decodeFully(std::move(*opened)).input, isRegular, 1);

        const auto peeked = std::make_shared<std::unique_ptr<Input>>(std::move(*opened));
        const auto open = [peeked, path]() -> Opened { return *peeked ? std::move(*peeked) : openFile(path); };
        m_found.push_back({.part = {path, isRegular ? info.size() : unknown, unknown, form.layers <= 1, open},
                           .isOnDisk = isRegular});
    }

    /// Looks at plain logs on all cores, since a folder can hold thousands. Archives share limits, so they take turns.
    void searchFolder(const QString& folder)
    {
        std::vector<std::pair<QFileInfo, std::vector<FoundFile>>> files;
        for (QDirIterator all(folder, QDir::Files, QDirIterator::Subdirectories); all.hasNext() && admitFile();)
            files.emplace_back(all.nextFileInfo(), std::vector<FoundFile>());
        constexpr std::size_t costOfFile = 10'000;
        forEachSlice(m_error ? 0 : files.size(), files.size() * costOfFile, [&](std::size_t first, std::size_t end) {
            std::vector<LogPart> ignored;
            Search plain(m_progress, m_purpose, ignored);
            plain.m_entersArchives = false;
            for (std::size_t i = first; i < end && plain.keepGoing(); ++i) {
                plain.examineOnDisk(files[i].first);
                files[i].second = std::exchange(plain.m_found, {});
            }
        });
        for (auto& [file, found] : files) {
            if (found.empty() && keepGoing())
                examineOnDisk(file);
            std::ranges::move(found, std::back_inserter(m_found));
        }
    }

    void searchSiblings(const QFileInfo& file, const RolledName& name)
    {
        for (QDirIterator files(file.path(), QDir::Files); files.hasNext() && admitFile();) {
            const QFileInfo sibling = files.nextFileInfo();
            if (const auto other = parseRolledName(sibling.fileName());
                other && other->scheme == name.scheme && other->log == name.log)
                examineOnDisk(sibling);
        }
        if (m_found.empty())
            takeSingleFile(file);
    }

    void examineOnDisk(const QFileInfo& file)
    {
        const QString path = file.filePath();
        if (!isClutter(path) && (file.size() > 0 || isNamedLikeALog(path)))
            examine(
                path, file.size(), [path](std::int64_t offset) { return openFile(path, offset); }, 0);
    }

    void examine(const QString& path, std::int64_t sizeBytes, const OpenAt& openAt, int depth)
    {
        Opened opened = openAt(0);
        if (!opened) {
            m_unreadable = Error{QFileInfo(path).fileName() + " cannot be read: " + opened.error().message};
            if (isNamedLikeALog(path) || parseRolledName(path))
                addUnreadable(path, opened.error());
            return;
        }
        const std::string storedHead((*opened)->peek(8).substr(0, 8));
        if (!examineStream({path, sizeBytes, unknown, true, [openAt] { return openAt(0); }}, std::move(*opened), depth)
            || m_purpose == LogSearch::ForHistory)
            return;
        if (const Opened tail = openAt(std::max<std::int64_t>(0, sizeBytes - tailBytes)))
            m_found.back().endMs = readEndTime(storedHead, (*tail)->takeUpTo(tailBytes));
    }

    /// Whether the file itself was added.
    bool examineStream(LogPart part, std::unique_ptr<Input> stored, int depth)
    {
        Decoded decoded = decodeFully(std::move(stored));
        const StoredForm form{archiveKind(decoded.input->peek(512)), decoded.layers};
        if (form.archive != ArchiveKind::None) {
            if (m_entersArchives)
                searchArchive(part.path, form, std::move(decoded.input), depth == 0, depth + 1);
            return false;
        }
        part.isSingleLayer = form.layers <= 1;
        const LogHead head = readLogHead(std::move(decoded.input));
        if (!head.hasEvents && !parseRolledName(part.path)) {
            if (isNamedLikeALog(part.path))
                m_unreadableLogs.push_back(std::move(part));
            return false;
        }
        m_found.push_back({.part = std::move(part), .head = head, .isOnDisk = depth == 0});
        return true;
    }

    void searchArchive(const QString& path, StoredForm form, std::unique_ptr<Input> decoded, bool isOnDisk, int depth)
    {
        if (depth > limits::nestedArchives) {
            m_error = Error{"its archives are nested deeper than the limit of " + formatCount(limits::nestedArchives)};
            return;
        }
        // A zip on disk can be reopened at any member. Anything else is read once, into the spool.
        const bool canReopen =
            isOnDisk && form.archive == ArchiveKind::Zip && form.layers == 0 && !path.startsWith(':');
        ArchiveReader archive = canReopen ? ArchiveReader(path) : ArchiveReader(std::move(decoded));
        const std::size_t firstFound = m_found.size();
        const auto cursor = std::make_shared<ZipCursor>(path);
        std::optional<ArchiveReader::Member> member;
        for (int position = 0; (member = archive.next()) && admitFile(); ++position) {
            if (isClutter(member->path))
                continue;
            const QString memberPath = path + '/' + member->path;
            std::unique_ptr<Input> contents = archive.contents();
            if (contents->peek(1).empty())
                continue;
            const auto reopen = [path, position] { return ZipCursor(path).open(position); };
            if (!canReopen)
                spoolMember(memberPath, *contents, depth);
            else if (examineStream({memberPath, member->size, unknown, true, reopen}, std::move(contents), depth))
                m_found.back().openInTurn = [cursor, position] { return cursor->open(position); };
        }
        if (m_found.size() == firstFound && (archive.isEncrypted() || archive.isDamaged()))
            addUnreadable(path, archive.isEncrypted() ? lockedArchive() : damagedArchive());
        m_metEncryption = m_metEncryption || archive.isEncrypted();
        m_metDamage = m_metDamage || archive.isDamaged();
        for (FoundFile& found : std::span(m_found).subspan(firstFound))
            found.isInDamagedArchive = found.isInDamagedArchive || archive.isDamaged();
    }

    void spoolMember(const QString& path, Input& contents, int depth)
    {
        const Result<Spool::Extent> extent = m_spool.append(contents, [this] { return keepGoing(); });
        if (!extent) {
            m_error = extent.error();
            return;
        }
        examine(
            path, extent->size,
            [spool = m_spool, whole = *extent](std::int64_t offset) -> Opened {
                return spool.open({whole.offset + offset, whole.size - offset});
            },
            depth);
    }

    const ProgressCallback& m_progress;
    LogSearch m_purpose;
    std::vector<LogPart>& m_unreadableLogs;
    Spool m_spool;
    std::vector<FoundFile> m_found;
    int m_filesSeen = 0;
    bool m_entersArchives = true;
    bool m_metEncryption = false;
    bool m_metDamage = false;
    std::optional<Error> m_unreadable;
    std::optional<Error> m_error;
};

} // namespace

Result<std::vector<FoundFile>> searchForLogFiles(const QString& path, const ProgressCallback& progress,
                                                 LogSearch purpose, std::vector<LogPart>& unreadable)
{
    return Search(progress, purpose, unreadable).run(path);
}

bool isEventLogFile(const QString& path)
{
    Opened opened = openFile(path);
    return opened && readLogHead(std::move(*opened)).hasEvents;
}

} // namespace skewscope

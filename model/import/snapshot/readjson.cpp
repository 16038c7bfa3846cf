#include "model/core/applicationbuilder.h"
#include "model/core/json.h"
#include "model/core/parallel.h"
#include "model/core/planstore.h"
#include "model/import/snapshot/schema.h"
#include "model/import/snapshot/snapshot.h"
#include "model/import/snapshot/snapshotjson.h"

#include <atomic>

namespace skewscope::snapshot {
namespace {

using json::Value;

void require(bool condition)
{
    if (!condition)
        throw json::Malformed(simdjson::INCORRECT_TYPE);
}

/// Stricter than the readers of Spark's JSON: a field may be missing or unknown, but not of another type.
class Reader {
public:
    /// The ids are by position in the snapshot's list of texts.
    explicit Reader(const std::vector<TextId>& textIds)
        : m_textIds(textIds)
    {
    }

    void readField(std::string_view key, Value json, auto& object)
    {
        describe(object, [&](std::string_view name, auto& member) {
            if (name == key)
                read(json, member);
        });
    }

    template <typename T>
    void read(Value json, T& value)
    {
        if constexpr (std::is_integral_v<T>) {
            const std::int64_t integer = json.get_int64();
            require(std::in_range<T>(integer));
            value = static_cast<T>(integer);
        } else if constexpr (std::is_enum_v<T>) {
            const auto words = wordsOf(value);
            const auto* found = std::ranges::find(words, json.get_string().value());
            require(found != words.end());
            value = static_cast<T>(found - words.begin());
        } else {
            require(json.type() == json::Type::object);
            json::forEachField(json, [&](std::string_view key, Value member) { readField(key, member, value); });
        }
    }

    template <typename T>
    void read(Value json, std::vector<T>& values)
    {
        for (Value element : json.get_array())
            read(element, values.emplace_back());
    }

    template <typename T>
    void read(Value json, SharedVector<T>& values)
    {
        std::vector<T> items;
        read(json, items);
        values = SharedVector(std::move(items));
    }

    template <typename T>
    void read(Value json, std::shared_ptr<const T>& pointer)
    {
        auto value = std::make_shared<T>();
        read(json, *value);
        pointer = std::move(value);
    }

private:
    static void read(Value json, bool& value) { value = json.get_bool(); }
    static void read(Value json, double& value) { value = json.get_double(); }

    void read(Value json, TextId& id)
    {
        const std::uint64_t index = json.get_uint64();
        require(index < m_textIds.size());
        id = m_textIds[index];
    }

    static void read(Value json, QStringList& texts)
    {
        for (Value text : json.get_array())
            texts.append(QString::fromUtf8(QByteArrayView(text.get_string().value())));
    }

    void read(Value json, std::vector<TaskState>& states)
    {
        for (Value code : json.get_array()) {
            const auto state = stateOfCode(code.get_int64());
            require(state.has_value());
            states.push_back(*state);
        }
        m_rows = states.size();
    }

    void read(Value json, IntList& ids)
    {
        std::vector<int> values;
        read(json, values);
        ids = IntList(values);
    }

    void read(Value json, StageTotals& totals)
    {
        MetricValues values;
        read(json, values);
        totals = values;
    }

    void read(Value json, Plan& plan)
    {
        WholePlan whole;
        read(json, whole);
        plan = m_plans.planOf(whole);
    }

    void read(Value json, IntColumn& column)
    {
        if (json.type() == json::Type::array) {
            for (Value value : json.get_array())
                column.put(column.size(), value.get_int64(), m_rows);
            return;
        }
        require(m_rows > 0 && column.size() == 0);
        const std::int64_t value = json.get_int64();
        column.put(0, value);
        column.put(m_rows - 1, value);
    }

    const std::vector<TextId>& m_textIds;
    PlanStore m_plans;
    std::size_t m_rows = 0; ///< of the task table that is being read
};

/// The texts pass through the builder, so that even a snapshot which was edited holds no secret.
TextPool readTexts(Value array, std::vector<TextId>& ids)
{
    ApplicationBuilder builder;
    for (Value entry : array.get_array()) {
        std::optional<TextKind> kind;
        TextId id{};
        for (Value part : entry.get_array()) {
            if (kind)
                id = builder.intern(part.get_string().value(), *kind);
            else
                Reader(ids).read(part, kind.emplace());
        }
        ids.push_back(id);
    }
    return builder.text();
}

/// A snapshot's JSON with its stages, which are nearly all of it, cut out to be parsed on their own.
struct StageTexts {
    std::string rest; ///< the snapshot with no stages
    std::vector<std::string_view> stages;
};

/// Goes by how writeJson lays the text out, with the stages last and one on each line, and parses nothing. So the
/// pieces of any other text may be no JSON.
std::optional<StageTexts> cutOutStages(std::string_view text)
{
    constexpr std::string_view opening = "\n  \"stages\":[\n";
    constexpr std::string_view closing = "\n  ]\n}\n";
    constexpr std::string_view separator = ",\n";
    const std::size_t start = text.find(opening);
    if (start == std::string_view::npos || !text.substr(start + opening.size()).ends_with(closing))
        return std::nullopt;

    StageTexts cut{.rest = std::string(text.substr(0, start + opening.size())).append(closing)};
    text.remove_prefix(start + opening.size());
    text.remove_suffix(closing.size());
    for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
        if (!text.substr(0, end + 1).ends_with(separator))
            return std::nullopt;
        cut.stages.push_back(text.substr(0, end - 1));
    }
    cut.stages.push_back(text);
    return cut;
}

/// On all cores. False where one is malformed.
bool readStages(const StageTexts& texts, const std::vector<TextId>& textIds, Application& application)
{
    application.stages.resize(texts.stages.size());
    std::atomic<bool> areWhole = true;
    const auto bytes = static_cast<std::size_t>(texts.stages.back().end() - texts.stages.front().begin());
    forEachSlice(texts.stages.size(), bytes, [&](std::size_t first, std::size_t end) {
        try {
            json::Parser parser;
            for (std::size_t at = first; at < end; ++at) {
                Reader(textIds).read(parser.parsePadded(texts.stages[at]), application.stages[at]);
                require(parser.isAtEnd());
            }
        } catch (const json::Malformed&) {
            areWhole = false;
        }
    });
    return areWhole;
}

/// Where the stages were cut out, the text is the rest. All are padded.
Result<std::shared_ptr<const Application>> readApplication(std::string_view text, const StageTexts* cutOut)
{
    auto application = std::make_shared<Application>();
    std::vector<TextId> textIds;
    bool isSnapshot = false;
    std::int64_t version = unknown;
    // Each version has only added fields, which are unknown in the earlier ones.
    const auto isReadable = [&] { return version >= 1 && version <= snapshotVersion; };
    try {
        json::Parser parser;
        json::forEachField(parser.parsePadded(text), [&](std::string_view key, Value value) {
            if (key == "format")
                isSnapshot = json::toText(value) == formatName;
            else if (key == "version")
                version = json::toInt64(value);
            else if (isReadable() && key == "text" && textIds.empty())
                application->text = readTexts(value, textIds);
            else if (isReadable())
                Reader(textIds).readField(key, value, *application);
        });
        require(parser.isAtEnd());
    } catch (const json::Malformed&) {
        return damaged();
    }
    if (isSnapshot && version > snapshotVersion)
        return Error{QString("This snapshot has format version %1. Update Skewscope to open it.").arg(version)};
    if (!isSnapshot || !isReadable() || (cutOut && !readStages(*cutOut, textIds, *application))
        || !isConsistent(*application))
        return damaged();
    return std::shared_ptr<const Application>(std::move(application));
}

} // namespace

Error damaged()
{
    return {"This snapshot is damaged or incomplete. Copy or save it again."};
}

Result<std::shared_ptr<const Application>> readJson(QByteArray text)
{
    const auto size = static_cast<std::size_t>(text.size());
    const std::string_view padded(text.append(json::padding, ' ').constData(), size);
    if (std::optional<StageTexts> cut = cutOutStages(padded)) {
        cut->rest.reserve(cut->rest.size() + json::padding);
        if (auto application = readApplication(cut->rest, &*cut))
            return application;
    }
    return readApplication(padded, nullptr);
}

} // namespace skewscope::snapshot

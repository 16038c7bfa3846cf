#include "model/redaction/redactor.h"

#include "model/diagnosis/profile.h"
#include "model/plan/expression.h"
#include "model/plan/lineage.h"
#include "model/redaction/plantext.h"
#include "model/redaction/prose.h"
#include "model/redaction/vocabulary.h"
#include "model/text/secrets.h"

#include <QRegularExpression>

#include <map>
#include <mutex>
#include <set>

namespace skewscope {

struct Redactor::State {
    using Texts = std::set<std::string, std::less<>>;

    /// First learns the names whose kind the source tells, so that they read alike wherever else they occur.
    void survey(const Application& application);
    void surveyTables(const Application& application);
    void surveySettings(const Application& application);
    void surveyStacks(const Application& application);
    QByteArray rewriteName(std::string_view text);
    QByteArray rewrite(std::string_view text, TextKind kind);
    void redactSettings(const Application& original, Application& application);
    std::shared_ptr<const Application> redacted(const Application& original);

    std::mutex mutex;
    AliasTable aliases;
    ColumnNames columns;
    Texts applicationNames;
    Texts settingKeys;
    Texts publicFiles; ///< "RandomForest.scala", where a stack has it in a frame of a public class
    std::weak_ptr<const Profile> last;
};

void Redactor::State::survey(const Application& application)
{
    const TextPool& pool = application.text;
    for (std::uint32_t position = 1; position < pool.size(); ++position) {
        const TextId id{position};
        if (pool.kind(id) == TextKind::Host || pool.kind(id) == TextKind::User)
            aliases.aliasOf(pool.view(id), pool.kind(id) == TextKind::Host ? AliasKind::Host : AliasKind::User);
        else if (pool.kind(id) == TextKind::Plan)
            collectColumns(pool.view(id), columns);
    }
    if (const auto driver = application.setting("spark.driver.host"); driver && !driver->empty())
        aliases.aliasOf(*driver, AliasKind::Host);
    surveyTables(application);
    surveySettings(application);
    surveyStacks(application);
    if (application.info.name != TextId::None)
        aliases.aliasOf(*applicationNames.emplace(pool.view(application.info.name)).first, AliasKind::Application);
}

void Redactor::State::surveySettings(const Application& application)
{
    // The keys for one catalog, bucket, container, storage account or name service hold its name.
    static const QRegularExpression named(
        R"(^spark\.sql\.catalog\.(?!spark_catalog)(?<table>[^.]+)|(?<=\.bucket\.)[^.]+(?=\.)|(?<=\.azure\.sas\.)[^.]+(?=\.[^.]+\.blob\.)|)"
        R"([^.]+(?=\.(dfs|blob)\.core\.)|dfs\.(namenode\.[a-z]+-address|ha\.namenodes|client\.failover\.proxy\.provider)\.\K[^.]+)");
    const TextPool& pool = application.text;
    const auto surveySetting = [&](const Setting& setting) {
        if (settingKeys.contains(pool.view(setting.key)))
            return;
        settingKeys.emplace(pool.view(setting.key));
        const QString key = pool[setting.key];
        for (const QRegularExpressionMatch& match : named.globalMatch(key)) {
            const QString table = match.captured("table");
            aliases.aliasOf((table.isEmpty() ? match.captured() : table).toStdString(),
                            table.isEmpty() ? AliasKind::Host : AliasKind::Table);
        }
    };
    std::ranges::for_each(application.settings, surveySetting);
    for (const auto& query : application.queries)
        std::ranges::for_each(query->settings, surveySetting);
}

void Redactor::State::surveyTables(const Application& application)
{
    std::vector<bool> isSeen(application.text.size());
    const auto surveyPlan = [&](const Plan& plan) {
        const PlanReader reader(plan, application.text);
        for (int node = 0; node < std::ssize(plan.nodes); ++node) {
            auto seen = isSeen[static_cast<std::size_t>(plan.nodes[node].description)];
            const OperatorKind kind = seen ? OperatorKind::Other : reader.kind(node);
            seen = true;
            if (kind != OperatorKind::Scan && kind != OperatorKind::Write)
                continue;
            const std::string table = tableOf(reader, node).toStdString();
            if (!table.empty())
                aliases.aliasOf(withoutExtensions(table), AliasKind::Table);
        }
    };
    for (const auto& query : application.queries) {
        surveyPlan(query->plan);
        std::ranges::for_each(query->earlierPlans, surveyPlan);
    }
}

void Redactor::State::surveyStacks(const Application& application)
{
    std::vector<bool> isSeen(application.text.size());
    const auto surveyStack = [&](TextId id) {
        auto seen = isSeen[static_cast<std::size_t>(id)];
        std::string_view stack = seen ? std::string_view() : application.text.view(id);
        seen = true;
        while (!stack.empty()) {
            const std::string_view frame = stack.substr(0, stack.find('\n'));
            stack.remove_prefix(std::min(stack.size(), frame.size() + 1));
            const std::string_view place = enclosedBy(frame, "(");
            if (isPublicClass(frame.substr(0, frame.find('('))))
                publicFiles.emplace(place.substr(0, place.find(':')));
        }
    };
    for (const auto& stage : application.stages)
        surveyStack(stage->details);
    for (const auto& query : application.queries)
        surveyStack(query->details);
}

/// A call site in a library keeps its file, as the stack does. The diagnosis tells a library's calls by that match.
QByteArray Redactor::State::rewriteName(std::string_view text)
{
    const std::size_t at = text.find(" at ");
    const std::size_t colon = text.rfind(':');
    if (at < colon && colon != std::string_view::npos && std::ranges::all_of(text.substr(colon + 1), ascii::isDigit)
        && publicFiles.contains(text.substr(at + 4, colon - at - 4)))
        return redactProse(text.substr(0, at), aliases).append(QByteArrayView(text.substr(at)));
    return redactProse(text, aliases);
}

QByteArray Redactor::State::rewrite(std::string_view text, TextKind kind)
{
    const auto whole = [&](AliasKind aliasKind) { return QByteArray::fromStdString(aliases.aliasOf(text, aliasKind)); };
    switch (kind) {
    case TextKind::Host:
        return whole(AliasKind::Host);
    case TextKind::User:
        return whole(AliasKind::User);
    case TextKind::Label:
        if (settingKeys.contains(text))
            return redactSettingKey(text, aliases);
        // Spark's RDDs are named by their class, and a user's "ordersRDD" by its data.
        if (text.ends_with("RDD") && (ascii::isLower(text.front()) || !hasOnlySparksWords(text)))
            return whole(AliasKind::Name) + "RDD";
        return redactKnownWords(text, aliases);
    case TextKind::Plan:
        return redactPlanText(text, columns, aliases);
    case TextKind::Path:
        // A scan's location reads "InMemoryFileIndex(1 paths)[file:/…]". A plain path may have spaces.
        return rewriteWords(text, [&, isInList = !contains(text, "[")](const Word& word) mutable {
            isInList = isInList || contains(word.gap, "[");
            return isInList || word.isInPath || !(word.isNumber() || isCommonWord(word.text))
                ? aliases.aliasInPath(word)
                : std::string();
        });
    case TextKind::Setting:
        return {}; // depends on the key, so redactSettings() fills it in
    case TextKind::Name:
        return applicationNames.contains(text) ? whole(AliasKind::Application) : rewriteName(text);
    case TextKind::Message:
        break;
    }
    return redactProse(text, aliases);
}

/// The pool holds "200" once, also where it is both a partition count and the number of a branch office. The first
/// reading of a value keeps its id, and each other reading gets a new one.
void Redactor::State::redactSettings(const Application& original, Application& application)
{
    std::map<TextId, Kept> keptOfKey;
    std::map<std::pair<TextId, Kept>, TextId> ids;
    const auto redactedValue = [&](const Setting& setting) {
        const auto [key, isNewKey] = keptOfKey.try_emplace(setting.key);
        if (isNewKey)
            key->second = keptOfSetting(original.text.view(setting.key));
        const auto [entry, isNew] = ids.try_emplace({setting.value, key->second}, setting.value);
        if (isNew && setting.value != TextId::None) {
            const QByteArray text = redactSettingValue(original.text.view(setting.value), key->second, aliases);
            const std::string_view earlier = application.text.view(setting.value);
            if (!earlier.empty() && QByteArrayView(earlier) != text)
                entry->second = static_cast<TextId>(application.text.size());
            application.text.put(entry->second, text, TextKind::Setting);
        }
        return entry->second;
    };
    for (Setting& setting : application.settings)
        setting.value = redactedValue(setting);
    for (auto& query : application.queries) {
        if (std::ranges::all_of(query->settings, [&](const Setting& one) { return redactedValue(one) == one.value; }))
            continue;
        auto copy = std::make_shared<Query>(*query);
        for (Setting& setting : copy->settings.edit())
            setting.value = redactedValue(setting);
        query = std::move(copy);
    }
    std::ranges::stable_sort(application.settings, {},
                             [&](const Setting& setting) { return application.text.view(setting.key); });
}

std::shared_ptr<const Application> Redactor::State::redacted(const Application& original)
{
    auto application = std::make_shared<Application>(original);
    MessageRedactor redactMessage(aliases);
    application->text = original.text.mapped([&](const QByteArray& bytes, TextKind kind) {
        const std::string_view text(bytes.constData(), static_cast<std::size_t>(bytes.size()));
        return kind == TextKind::Message ? redactMessage(text) : rewrite(text, kind);
    });
    redactSettings(original, *application);
    return application;
}

Redactor::Redactor()
    : m_state(std::make_shared<State>())
{
}

std::shared_ptr<const Profile> Redactor::redact(const Profile& profile) const
{
    const std::scoped_lock lock(m_state->mutex);
    m_state->survey(*profile.application);
    auto redacted = makeProfile(m_state->redacted(*profile.application), m_state->last.lock().get());
    m_state->last = redacted;
    return redacted;
}

QString Redactor::redactNote(const QString& note) const
{
    const std::scoped_lock lock(m_state->mutex);
    return QString::fromUtf8(redactProse(maskSecrets(note.toStdString()).toStdString(), m_state->aliases));
}

QString Redactor::aliasOfApplication(const QString& name) const
{
    const std::scoped_lock lock(m_state->mutex);
    return QString::fromStdString(m_state->aliases.aliasOf(name.toStdString(), AliasKind::Application));
}

QString Redactor::aliasOfTable(const QString& name) const
{
    const std::scoped_lock lock(m_state->mutex);
    return QString::fromStdString(m_state->aliases.aliasOf(withoutExtensions(name.toStdString()), AliasKind::Table));
}

QString Redactor::redactId(const QString& id) const
{
    const std::scoped_lock lock(m_state->mutex);
    return QString::fromUtf8(redactKnownWords(id.toStdString(), m_state->aliases));
}

QString Redactor::redactKey(const QString& settingKey) const
{
    const std::scoped_lock lock(m_state->mutex);
    return QString::fromUtf8(redactSettingKey(settingKey.toStdString(), m_state->aliases));
}

QString Redactor::redactValueOf(const QString& settingKey, const QString& value) const
{
    const std::scoped_lock lock(m_state->mutex);
    return QString::fromUtf8(
        redactSettingValue(value.toStdString(), keptOfSetting(settingKey.toStdString()), m_state->aliases));
}

std::array<std::shared_ptr<const Profile>, 2> Redactor::redact(const Profile& first, const Profile& second) const
{
    const std::scoped_lock lock(m_state->mutex);
    m_state->survey(*first.application);
    m_state->survey(*second.application);
    return {makeProfile(m_state->redacted(*first.application)), makeProfile(m_state->redacted(*second.application))};
}

} // namespace skewscope

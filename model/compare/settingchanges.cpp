#include "model/compare/comparison.h"

#include "model/core/application.h"

#include <QRegularExpression>

#include <map>

namespace skewscope {
namespace {

/// A loop that sets a value for each query would list thousands.
constexpr std::size_t valuesKept = 4;

struct Values {
    TextId key{};
    std::vector<TextId> values;
    bool isFromRunTime = false;
};

/// What a query ran with counts, rather than what the application started with.
std::map<std::string_view, Values> valuesOf(const Application& application, bool withRunTime)
{
    std::map<std::string_view, Values> all;
    for (const Setting& setting : application.settings)
        all[application.text.view(setting.key)] = {setting.key, {setting.value}};
    for (const auto& query : application.queries) {
        for (const Setting& setting : withRunTime ? std::span(query->settings.items()) : std::span<const Setting>()) {
            Values& known = all[application.text.view(setting.key)];
            if (!known.isFromRunTime)
                known = {setting.key, {}, true};
            if (known.values.size() < valuesKept && std::ranges::count(known.values, setting.value) == 0)
                known.values.push_back(setting.value);
        }
    }
    return all;
}

bool alwaysDiffers(std::string_view key)
{
    static const QRegularExpression pattern(
        R"((\.(id|port|host|hostname|address|uuid)|\w(Id|Ids|Ip|Port|Dns|Address)|\.(start|submit|initial)Time|)"
        R"(\.PROXY_\w+|\.RM_HA_URLS|\.pod\.name|\.podNamePrefix|\.repl\.class\.\w+|\.proxyBase)$|)"
        R"(^spark\.(app\.initial\.|yarn\.app\.|databricks\.clusterUsageTags\.(clusterAllTags|clusterGeneration|clusterName)))");
    return pattern.match(QString::fromUtf8(QByteArrayView(key))).hasMatch();
}

/// With the ids taken out that Spark and its platforms put into paths and options.
QStringList comparable(const TextPool& text, const std::vector<TextId>& values)
{
    static const QRegularExpression ids(R"([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b(?=\d*[a-f])[0-9a-f]{16,}\b|)"
                                        R"(\b(application|container|app|driver|local)[-_][-_e\d]{10,})");
    QStringList texts;
    for (const TextId value : values)
        texts += text[value].remove(ids).trimmed();
    texts.sort();
    texts.removeDuplicates();
    return texts;
}

} // namespace

std::vector<SettingChange> changedSettings(const Application& before, const Application& after,
                                           const Application& shownBefore, const Application& shownAfter)
{
    if (before.settings.empty() || after.settings.empty())
        return {};
    const bool withRunTime = before.info.knowsRuntimeSettings && after.info.knowsRuntimeSettings;
    auto earlier = valuesOf(before, withRunTime);
    auto later = valuesOf(after, withRunTime);
    for (const auto& [key, values] : earlier)
        later.try_emplace(key, Values{values.key});

    auto shownEarlier = valuesOf(shownBefore, withRunTime);
    auto shownLater = valuesOf(shownAfter, withRunTime);
    std::vector<SettingChange> changes;
    for (const auto& [key, now] : later) {
        const std::vector<TextId>& then = earlier[key].values;
        if (!alwaysDiffers(key) && comparable(before.text, then) != comparable(after.text, now.values))
            changes.push_back({now.key, shownEarlier[shownBefore.text.view(earlier[key].key)].values,
                               now.values.empty() ? now.values : shownLater[shownAfter.text.view(now.key)].values});
    }
    return changes;
}

} // namespace skewscope

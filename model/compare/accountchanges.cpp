#include "model/compare/accountchanges.h"

#include "model/analysis/account.h"
#include "model/compare/comparison.h"
#include "model/diagnosis/profile.h"

#include <QHash>

namespace skewscope {

std::vector<AccountChange> accountChanges(const Comparison& comparison)
{
    std::map<StageKey, QString> laterTitles; // by the stage of the earlier run
    for (const StagePair& pair : comparison.stages) {
        if (pair.before && pair.after)
            laterTitles[pair.before->stage->key] = pair.after->label->title;
    }

    std::vector<AccountChange> changes;
    QHash<QString, std::size_t> positions;
    const auto add = [&](const AccountRow& row, const QString& title, std::int64_t AccountChange::*side) {
        const QString key = row.gap ? gapKindName(*row.gap) : title;
        const bool isNew = !positions.contains(key);
        if (isNew) {
            positions[key] = changes.size();
            changes.emplace_back();
        }
        AccountChange& change = changes[positions[key]];
        if (isNew || row.wallMs > std::max(change.beforeMs, change.afterMs))
            change.title = title;
        change.*side += row.wallMs;
    };
    for (const AccountRow& row : timeAccount(*comparison.after->analysis, AccountGrouping::Stage).rows)
        add(row, row.title, &AccountChange::afterMs);
    for (const AccountRow& row : timeAccount(*comparison.before->analysis, AccountGrouping::Stage).rows) {
        const auto later = row.gap ? laterTitles.end() : laterTitles.find(row.stages.front());
        add(row, later == laterTitles.end() ? row.title : later->second, &AccountChange::beforeMs);
    }
    std::ranges::stable_sort(changes, std::greater(),
                             [](const AccountChange& change) { return std::abs(change.afterMs - change.beforeMs); });
    return changes;
}

} // namespace skewscope

#include "widgets/compare/pairtable.h"

#include "model/diagnosis/profile.h"
#include "model/report/comparisonparts.h"
#include "model/report/verdict.h"
#include "model/text/format.h"

namespace skewscope {
namespace {

enum Field { Ids, Title, DurationBefore, DurationAfter, DurationChange, Tasks };

std::int64_t durationMs(const Profile& profile, const StageProfile* stage)
{
    return stage ? stage->stage->span(profile.application->nowMs).durationMs() : unknown;
}

std::int64_t taskCount(const Profile& profile, const StageProfile* stage)
{
    return stage ? workloadOf(profile, *stage).taskCount : 0;
}

/// What a column shows or sorts by. Stages that do the same sort together.
std::int64_t numberOf(const Comparison& comparison, const StagePair& pair, int column)
{
    const StageProfile& named = pair.before ? *pair.before : *pair.after;
    switch (column) {
    case Ids:
        return named.stage->key.id;
    case Title:
        return static_cast<std::int64_t>(named.label->shape / 2);
    case DurationBefore:
        return durationMs(*comparison.before, pair.before);
    case DurationAfter:
        return durationMs(*comparison.after, pair.after);
    case DurationChange:
        return durationMs(*comparison.after, pair.after) - durationMs(*comparison.before, pair.before);
    default:
        return taskCount(*comparison.after, pair.after) - taskCount(*comparison.before, pair.before);
    }
}

} // namespace

PairTable::PairTable()
{
    setColumns({{"Stage", "Its id in the earlier and in the later run.", Column::Kind::Text},
                {"What it does", "Stages are matched by this, not by their ids.", Column::Kind::Text},
                {"Before", "Its duration in the earlier run."},
                {"After", "Its duration in the later run."},
                {"Change", "Of its duration. Sorts by the time won or lost."},
                {"Tasks", "Its task attempts in each run. Sorts by the difference."}});
}

void PairTable::setComparison(std::shared_ptr<const Comparison> comparison)
{
    beginResetModel();
    m_comparison = std::move(comparison);
    m_marked = nullptr;
    arrange();
    endResetModel();
}

void PairTable::sort(int column, Qt::SortOrder order)
{
    beginResetModel();
    m_sortColumn = column;
    m_sortOrder = order;
    arrange();
    endResetModel();
}

void PairTable::arrange()
{
    m_pairs.clear();
    if (!m_comparison)
        return;
    std::vector<std::pair<std::int64_t, const StagePair*>> keyed;
    for (const StagePair& pair : m_comparison->stages) {
        const std::int64_t key = m_sortColumn < 0 ? 0 : numberOf(*m_comparison, pair, m_sortColumn);
        keyed.emplace_back(m_sortOrder == Qt::AscendingOrder ? key : -key, &pair);
    }
    std::ranges::sort(keyed);
    for (const auto& entry : keyed)
        m_pairs.push_back(entry.second);
}

void PairTable::mark(const StagePair* pair)
{
    m_marked = pair;
    if (!m_pairs.empty())
        Q_EMIT dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
}

int PairTable::rowOf(const StagePair& pair) const
{
    return static_cast<int>(std::ranges::find(m_pairs, &pair) - m_pairs.begin());
}

int PairTable::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_pairs.size());
}

Cell PairTable::cell(int row, int column) const
{
    const StagePair& pair = pairAt(row);
    const auto number = [&](int field) { return numberOf(*m_comparison, pair, field); };
    if (column == Ids)
        return {pairIds(pair)};
    if (column == Title)
        return {pairTitle(pair)};
    if (column == Tasks)
        return {formatCount(taskCount(*m_comparison->before, pair.before)) + " → "
                + formatCount(taskCount(*m_comparison->after, pair.after))};
    if (column != DurationChange)
        return Cell::ofValue(number(column), Unit::Milliseconds);
    const doc::Text change = changeOfTime(std::max<std::int64_t>(0, number(DurationBefore)),
                                          std::max<std::int64_t>(0, number(DurationAfter)));
    return {change.text, {}, inkOf(change.mood)};
}

Cell::Ink inkOf(doc::Mood mood)
{
    using Ink = Cell::Ink;
    constexpr std::array inks{Ink::Normal, Ink::Muted, Ink::Normal, Ink::Normal, Ink::Hot, Ink::Failure};
    return inks.at(static_cast<std::size_t>(mood));
}

} // namespace skewscope

#pragma once

#include "model/report/document.h"
#include "widgets/tables/tablemodel.h"

namespace skewscope {

struct Comparison;
struct StagePair;

Cell::Ink inkOf(doc::Mood mood);

/// A comparison's stages. It formats only the rows that are asked for, since there can be 100,000.
class PairTable : public TableModel {
public:
    PairTable();

    void setComparison(std::shared_ptr<const Comparison> comparison);
    void mark(const StagePair* pair);
    const StagePair& pairAt(int row) const { return *m_pairs[row]; }
    int rowOf(const StagePair& pair) const;

    Cell cell(int row, int column) const override;
    bool isMarked(int row) const override { return m_pairs[row] == m_marked; }
    int rowCount(const QModelIndex& parent = {}) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    void arrange();

    std::shared_ptr<const Comparison> m_comparison;
    std::vector<const StagePair*> m_pairs;
    const StagePair* m_marked = nullptr;
    int m_sortColumn = -1;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
};

} // namespace skewscope

#include "model/core/query.h"

namespace skewscope {

std::vector<int> Plan::childrenOf(int node) const
{
    std::vector<int> children;
    for (int child = node + 1; child < nodes[node].subtreeEnd; child = nodes[child].subtreeEnd)
        children.push_back(child);
    return children;
}

} // namespace skewscope

#pragma once

#include "model/fixes/fix.h"

// Rewrites of an operator with one input: an aggregate, a window, a sort, a repartition or an RDD's shuffle.
// All but those of an RDD need the request to name the keys.
namespace skewscope {

Fix saltAggregate(const FixRequest& request);
Fix saltWindow(const FixRequest& request);
Fix saltSort(const FixRequest& request);
Fix saltRepartition(const FixRequest& request);
Fix saltRdd(const FixRequest& request);
Fix splitNullsFromShuffle(const FixRequest& request);
Fix splitNullsFromRdd();
Fix rebalance(const FixRequest& request);

} // namespace skewscope

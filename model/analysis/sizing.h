#pragma once

#include "model/analysis/simulator.h"

#include <QString>

namespace skewscope {

struct Analysis;

/// What a run would take and cost on clusters of other sizes.
struct Sizing {
    std::vector<Prediction> curve; ///< sorted by cores; empty where nothing can be predicted
    QString whyNoCurve;            ///< a sentence, where it is empty
    Prediction own;                ///< on the cores that the run had
    Prediction cheapest;           ///< the fewest cores that take at most a tenth longer than its own
    Prediction fastest;            ///< beyond it, more cores raise the cost by a larger factor than they cut the time
    bool lacksPartitions = false;  ///< for a third of the run, the stages had no tasks for more cores
    bool isDynamic = false;        ///< the costs count on dynamic allocation
    bool isSoFar = false;          ///< the run has not ended
    double idleShare = 0;          ///< of the run, in which a fixed cluster ran no job
    int coresPerExecutor = 1;      ///< the sizes on the curve are multiples of it

    /// Interpolates, and keeps within the ends of the curve, which must not be empty. Cheap enough for each frame.
    Prediction at(int cores) const;
    /// Whether the size is right: "32 cores instead of 64 would be nearly as fast."; or whyNoCurve.
    QString conclusion() const;
    /// What that size would take and cost, and what the conclusion leaves unsaid of fewer and more cores.
    QString details(double coreHourPrice = 0) const;
    /// Both of these.
    QString summary() const;
};

/// Why nothing can be predicted for other sizes, as a sentence; else empty. Replays nothing.
QString whyNoSizing(const Analysis& analysis);

/// "21 core-hours", and with a price "21 core-hours (1.05 at your price)".
QString formatCost(std::int64_t coreMs, double coreHourPrice);

/// Takes about ten replays of the run, on all cores: keep the result. The cores that are asked for join the curve.
Sizing sizingOf(const Analysis& analysis, const Change& change = {}, int askedCores = unknown);

} // namespace skewscope

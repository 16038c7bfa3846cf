#pragma once

#include "model/diagnosis/suspects.h"

namespace skewscope {

struct Explosion {
    int node = unknown; ///< unknown where only the task's output shows it
    std::int64_t rowsOut = 0;
    std::int64_t typicalRowsOut = 0;
    double ratio = 1; ///< rows out for each row in, against the peers'
};

/// Finds joins and explodes that made far more of a suspect's rows than of its peers'.
class Explosions {
public:
    Explosions(const StageCase& stageCase, const Suspects& suspects);

    std::optional<Explosion> find(const Suspect& suspect) const;
    /// Whether the stage could have multiplied the task's rows without the source showing it.
    bool mayBeHidden(const Suspect& suspect) const;

private:
    struct Multiplier {
        int node = unknown;
        std::int64_t typicalRowsOut = 0;
    };

    const StageCase& m_case;
    const Suspects& m_suspects;
    std::vector<Multiplier> m_multipliers; ///< those nearest to the input first
};

} // namespace skewscope

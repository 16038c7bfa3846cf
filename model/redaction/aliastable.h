#pragma once

#include "model/redaction/words.h"

#include <array>
#include <unordered_map>

namespace skewscope {

enum class AliasKind : std::uint8_t { Host, User, Table, Application, Path, Value, Fraction, Name };

/// Gives each private word one alias, in order of first mention, so an alias tells nothing about its word. Words that
/// differ only in their numbers get aliases that do too ("table_a_1", "table_a_2"), since the diagnosis takes those
/// for repeats. Hosts, users and fractions are only numbered.
class AliasTable {
public:
    /// A word keeps the kind under which it came first.
    const std::string& aliasOf(std::string_view word, AliasKind kind);
    /// The alias of a host, a user or a table; null for any other word.
    const std::string* findIdentity(std::string_view word) const;

    /// Aliases each dotted part by itself, so that "sales.orders" ends as "orders" does. File extensions stay.
    std::string aliasOfParts(std::string_view word, AliasKind kind);
    /// For a word of a path or a URL. Empty for one that can stay: a scheme, a port or a line number.
    std::string aliasInPath(const Word& word);
    /// Digits to stand for the id in "Flat#12", which are no id that a plan is likely to have.
    std::string aliasOfId(std::string_view digits);

    /// While this is on and the table is large, new values and new words with a digit share one alias for each kind,
    /// which ends in "_0". That bounds the table where each of a million messages quotes another row or id.
    void setSharingWhenLarge(bool isOn) { m_sharesWhenLarge = isOn; }

private:
    struct Alias {
        std::string text;
        AliasKind kind = AliasKind::Name;
    };
    struct Family {
        std::string prefix;
        int numbered = 0;
    };
    template <typename T>
    using ByText = std::unordered_map<std::string, T, TextHash, std::equal_to<>>;

    ByText<Alias> m_aliases;
    std::array<ByText<Family>, static_cast<std::size_t>(AliasKind::Name) + 1> m_families;
    ByText<std::size_t> m_ids;
    bool m_sharesWhenLarge = false;
    std::string m_sharedAlias;
};

} // namespace skewscope

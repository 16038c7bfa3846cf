#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

namespace skewscope {

/// A fixed list of integers in 12 bytes. Up to two need no heap, and few RDDs, stages or jobs name more than two
/// others.
class IntList {
public:
    IntList() = default;
    explicit IntList(std::span<const int> values)
        : m_size(static_cast<unsigned>(values.size()))
    {
        int* place = m_place.data();
        if (isOnHeap()) {
            place = new int[m_size];
            std::memcpy(m_place.data(), static_cast<const void*>(&place), sizeof place);
        }
        std::ranges::copy(values, place);
    }
    IntList(std::initializer_list<int> values)
        : IntList(std::span(values))
    {
    }
    IntList(const IntList& other)
        : IntList(std::span(other.begin(), other.end()))
    {
    }
    IntList(IntList&& other) noexcept { swap(other); }
    IntList& operator=(IntList other) noexcept
    {
        swap(other);
        return *this;
    }
    ~IntList()
    {
        if (isOnHeap())
            delete[] begin();
    }

    const int* begin() const { return isOnHeap() ? std::bit_cast<const int*>(m_place) : m_place.data(); }
    const int* end() const { return begin() + m_size; }
    std::size_t size() const { return m_size; }
    bool empty() const { return m_size == 0; }
    int operator[](std::size_t position) const { return begin()[position]; }
    int front() const { return *begin(); }
    int back() const { return end()[-1]; }
    bool operator==(const IntList& other) const { return std::ranges::equal(*this, other); }

private:
    bool isOnHeap() const { return m_size > m_place.size(); }
    void swap(IntList& other) noexcept
    {
        std::swap(m_size, other.m_size);
        std::swap(m_place, other.m_place);
    }

    unsigned m_size = 0;
    std::array<int, 2> m_place{}; ///< the values, or their address
};

} // namespace skewscope

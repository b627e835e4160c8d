#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

namespace gpusetup {

template <typename Range, typename Value>
[[nodiscard]] bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <typename Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

template <typename Item>
void add_once(std::vector<Item>& items, const Item& item) {
  if (!contains(items, item)) items.push_back(item);
}

/// Moves the items that pass `test` to the front, keeping the order on both sides.
template <typename Item, typename Test>
void move_to_front(std::vector<Item>& items, Test test) {
  std::stable_partition(items.begin(), items.end(), test);
}

/// The value under a key, or an empty one.
template <typename Map>
[[nodiscard]] typename Map::mapped_type value_of(const Map& map,
                                                 const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type{} : found->second;
}

}  // namespace gpusetup

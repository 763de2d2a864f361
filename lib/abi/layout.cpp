#include "abi/layout.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/Support/MathExtras.h>

namespace accdoctor {
namespace {

using Sort = Field::Sort;

constexpr size_t kMostFields = 256;

std::string within(const std::string& outer, const std::string& inner) {
  return outer.empty() || inner.empty() ? outer + inner : outer + "." + inner;
}

uint64_t part_size(const Type& floating) { return size_of(floating) / (floating.is_complex() ? 2 : 1); }

/// One language may spell out the padding that the other leaves to its compiler.
bool is_filler(const Field& field) {
  return matches("*pad* *reserved* *unused* *spare* *filler* *dummy* *align*", lower(field.name));
}

bool is_alike(const Field& one, const Field& other) {
  if (one.sort == Sort::bytes || other.sort == Sort::bytes) return true;
  const bool differ_behind =
      one.floating_target != 0 && other.floating_target != 0 && one.floating_target != other.floating_target;
  return (one.sort == Sort::floating) == (other.sort == Sort::floating) && one.size == other.size &&
         one.offset % one.size == other.offset % other.size && !differ_behind;
}

const Field* find_field(const RecordLayout& layout, llvm::StringRef name) {
  const auto found =
      find_if(layout.fields, [&](const Field& field) { return name.equals_insensitive(field.name); });
  return name.empty() || found == layout.fields.end() ? nullptr : &*found;
}

/// A last array of one or two elements stands for one of any length.
bool has_other_shape(const Field& one, const Field& other, bool is_last) {
  if (one.sort == Sort::bytes || one.offset != other.offset) return false;
  const bool is_open_ended = is_last && std::min(one.count, other.count) <= 2;
  return (one.row != 0 && other.row != 0 && one.row != other.row) ||
         (one.end() != other.end() && !is_open_ended);
}

/// The same by names alone: a field that both have, in different places.
std::optional<FieldConflict> find_moved_field(const RecordLayout& given, const RecordLayout& taken) {
  for (const Field& field : taken.fields) {
    const Field* namesake = find_field(given, field.name);
    if (namesake == nullptr || namesake->offset == field.offset || find_field(taken, field.name) != &field)
      continue;
    // Under a name of its own, what lies there may be this very field.
    const auto there = std::ranges::find(given.fields, field.offset, &Field::offset);
    const bool may_be_renamed = there != given.fields.end() && given.size == taken.size &&
                                find_field(taken, there->name) == nullptr && is_alike(*there, field);
    if (!may_be_renamed && !is_filler(field)) return FieldConflict{namesake, &field};
  }
  return std::nullopt;
}

}  // namespace

void RecordLayout::add_bytes(const std::string& label, uint64_t offset, uint64_t count) {
  if (count == 0 || fields.size() > kMostFields) return;
  if (fields.size() < kMostFields) {
    fields.push_back({label, offset, 1, count});
  } else {
    fields.push_back({"", offset, 1, size - std::min(size, offset)});
  }
}

void RecordLayout::add(const Type& member, const std::string& label, uint64_t offset) {
  const Type& element = member.element();
  const uint64_t whole = size_of(member);
  const uint64_t each = size_of(element);
  if (whole == 0) return;
  const uint64_t row = member.is(Type::Kind::array) && member.parts.front().is(Type::Kind::array)
                           ? size_of(member.parts.front())
                           : 0;
  if (fields.size() >= kMostFields || (each == 1 && whole > 1)) {
    add_bytes(label, offset, whole);
  } else if (element.is_address()) {
    const Type& target = element.parts.front();
    fields.push_back(
        {label, offset, each, whole / each, Sort::address, target.is_floating() ? part_size(target) : 0});
  } else if (element.is_floating()) {
    fields.push_back({label, offset, part_size(element), whole / part_size(element), Sort::floating, 0, row});
  } else if (element.is_integer()) {
    fields.push_back({label, offset, each, whole / each, Sort::integer, 0, row});
  } else {
    const std::shared_ptr<const RecordLayout> inner = layout_of(element);
    if (fields.size() + (inner->fields.size() * (whole / each)) > kMostFields || inner->fields.empty()) {
      add_bytes(label, offset, whole);
      return;
    }
    for (uint64_t start = 0; start < whole; start += each) {
      for (const Field& field : inner->fields) {
        fields.push_back(field);
        fields.back().name = start == 0 ? within(label, field.name) : "";
        fields.back().offset += offset + start;
      }
    }
  }
}

std::shared_ptr<const RecordLayout> LayoutPool::share(RecordLayout layout) {
  llvm::hash_code hash = llvm::hash_combine(layout.name, layout.size);
  for (const Field& field : layout.fields) hash = llvm::hash_combine(hash, field.name, field.offset);
  const std::scoped_lock lock(mutex_);
  for (auto [known, end] = layouts_.equal_range(hash); known != end; ++known) {
    if (*known->second == layout) return known->second;
  }
  return layouts_.emplace(hash, std::make_shared<const RecordLayout>(std::move(layout)))->second;
}

std::shared_ptr<const RecordLayout> layout_of(const Type& type) {
  if (type.layout) return type.layout;
  auto layout = std::make_shared<RecordLayout>(RecordLayout{.name = type.name, .size = size_of(type)});
  if (!type.is(Type::Kind::record)) {
    layout->add(type, "", 0);
    return layout;
  }
  uint64_t end = 0;
  for (const Type& member : type.parts) {
    const uint64_t offset = llvm::alignTo(end, std::max<uint64_t>(alignment_of(member), 1));
    layout->add(member, member.label, offset);
    end = offset + size_of(member);
  }
  return layout;
}

std::optional<FieldConflict> find_conflict(const RecordLayout& given, const RecordLayout& taken) {
  if (given.fields == taken.fields || given.fields.empty()) return std::nullopt;
  if (const std::optional<FieldConflict> moved = find_moved_field(given, taken)) return moved;
  for (const Field& field : taken.fields) {
    if (field.sort == Sort::bytes || field.offset >= given.size || is_filler(field)) continue;
    const Field* namesake = find_field(given, field.name);
    if (namesake != nullptr &&
        has_other_shape(*namesake, field, namesake == &given.fields.back() || &field == &taken.fields.back()))
      return FieldConflict{namesake, &field};
    uint64_t covered = field.offset;
    for (const Field& part : given.fields) {
      if (part.end() <= field.offset || part.offset >= field.end()) continue;
      if (!is_alike(part, field) && !is_filler(part)) return FieldConflict{&part, &field};
      if (part.offset <= covered) covered = std::max(covered, part.end());
    }
    if (covered < std::min(field.end(), given.size)) return FieldConflict{nullptr, &field};
  }
  return std::nullopt;
}

std::string describe(const Field& field) {
  std::string what = counted(field.end() - field.offset, "byte");
  if (field.sort == Sort::integer) what = integer_of(field.size).name;
  if (field.sort == Sort::floating) what = floating_of(field.size).name;
  if (field.sort == Sort::address)
    what = (field.floating_target == 0 ? "void" : floating_of(field.floating_target).name) + " *";
  if (field.sort != Sort::bytes && field.count > 1) what += fmt::format("[{}]", field.count);
  if (field.row != 0) what += fmt::format(" in rows of {}", field.row / field.size);
  return fmt::format("{}{} at byte {}", field.name.empty() ? "" : field.name + " as ", what, field.offset);
}

}  // namespace accdoctor

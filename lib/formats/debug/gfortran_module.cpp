#include "abi/fortran_call.h"
#include "formats/debug/module_file.h"

namespace accdoctor {
namespace {

/// A word, a string without its quotes, or a list in brackets.
struct Item {
  std::string_view text;
  std::vector<Item> items;

  /// An empty one past the end.
  const Item& operator[](size_t index) const {
    static const Item nothing;
    return index < items.size() ? items[index] : nothing;
  }
  [[nodiscard]] bool has(std::string_view word) const { return contains(items, word, &Item::text); }
  [[nodiscard]] int64_t number() const {
    return text.starts_with('-') ? -leading_number(text.substr(1)) : leading_number(text);
  }
};

std::optional<Item> parse_items(llvm::StringRef text) {
  constexpr size_t kDeepestList = 500;
  constexpr size_t kMostWords = 8'000'000;
  std::vector<Item> open(1);
  for (size_t count = 0; !(text = text.ltrim()).empty(); ++count) {
    if (count == kMostWords) return std::nullopt;
    if (text.consume_front("(")) {
      if (open.size() > kDeepestList) return std::nullopt;
      open.emplace_back();
    } else if (text.consume_front(")")) {
      if (open.size() == 1) return std::nullopt;
      open[open.size() - 2].items.push_back(std::move(open.back()));
      open.pop_back();
    } else if (text.consume_front("'")) {
      size_t end = text.find('\'');
      while (text.substr(end).starts_with("''")) end = text.find('\'', end + 2);
      open.back().items.push_back({text.substr(0, end)});
      text = text.substr(end).substr(1);
    } else {
      open.back().items.push_back({text.substr(0, text.find_first_of("() \n\r\t\v\f"))});
      text = text.substr(open.back().items.back().text.size());
    }
  }
  return open.size() == 1 ? std::optional(std::move(open.front())) : std::nullopt;
}

/// A symbol's record, as mio_symbol in gcc/fortran/module.cc writes it.
struct ModuleSymbol {
  std::string_view name;
  std::string_view module;
  std::string_view label;
  const Item* body = nullptr;

  [[nodiscard]] const Item& attributes() const { return (*body)[0]; }
  [[nodiscard]] const Item& components() const { return (*body)[1]; }
  // These are of a symbol without components.
  [[nodiscard]] const Item& type() const { return (*body)[2]; }
  [[nodiscard]] const Item& dummies() const { return (*body)[5]; }
  [[nodiscard]] const Item& shape() const { return (*body)[6]; }
  [[nodiscard]] const Item& result() const { return (*body)[7]; }
};

std::optional<int64_t> constant_in(const Item& expression) {
  return expression[0].text == "CONSTANT" ? std::optional(expression[3].number()) : std::nullopt;
}

bool is_indirect(const Item& attributes) {
  return attributes.has("POINTER") || attributes.has("ALLOCATABLE");
}

class GfortranModule {
 public:
  GfortranModule(const Item& table, std::string_view source) : source_(source) {
    constexpr size_t kWords = 6;
    for (size_t i = 0; i + kWords <= table.items.size(); i += kWords)
      symbols_[table[i].number()] = {table[i + 1].text, table[i + 2].text, table[i + 3].text, &table[i + 5]};
  }

  ModuleFile read() && {
    ModuleFile file;
    for (const auto& [id, symbol] : symbols_) {
      if (symbol.name.starts_with("__")) continue;
      const std::string_view flavour = symbol.attributes()[0].text;
      if (flavour == "DERIVED" && symbol.module != "__iso_c_binding") file.records.push_back(derived(id));
      if (flavour != "PROCEDURE") continue;
      if (std::optional<Side> side = procedure(symbol)) file.procedures.push_back(std::move(*side));
    }
    return file;
  }

 private:
  [[nodiscard]] const ModuleSymbol* find(const Item& id) const {
    const auto found = symbols_.find(id.number());
    return found == symbols_.end() ? nullptr : &found->second;
  }

  std::optional<Side> procedure(const ModuleSymbol& symbol) {
    const Item& attributes = symbol.attributes();
    const bool is_bind_c = !symbol.label.empty();
    const bool is_external = attributes.has("EXTERNAL") && attributes[3].text == "BODY";
    const bool is_own =
        attributes[2].text == "MODULE-PROC" && attributes[3].text == "DECL" && !attributes.has("GENERIC");
    if ((!is_bind_c && !is_external && !is_own) ||
        any_of(std::array{"ABSTRACT", "DUMMY", "PROC_POINTER", "MODULE_PROCEDURE"},
               [&](const char* word) { return attributes.has(word); }))
      return std::nullopt;
    // As in procedure(other) :: name.
    const ModuleSymbol& pattern = find(symbol.type()[2]) != nullptr ? *find(symbol.type()[2]) : symbol;
    Side side{.symbol = is_bind_c ? std::string(symbol.label) : std::string(symbol.name) + "_",
              .name = std::string(symbol.name),
              .is_fortran = true,
              .has_interface = true,
              .source = source_};
    if (!is_bind_c && !is_external) side.symbol = fmt::format("__{}_MOD_{}", symbol.module, symbol.name);
    std::vector<Dummy> dummies;
    for (const Item& id : pattern.dummies().items) {
      if (const ModuleSymbol* one = find(id)) dummies.push_back(dummy(*one));
    }
    side.signature = {{.kind = Type::Kind::none}, passed_for(dummies, is_bind_c)};
    // An alternate return has no symbol, and makes a result.
    if (dummies.size() != pattern.dummies().items.size()) side.signature.result = {};
    if (!pattern.attributes().has("FUNCTION")) return side;
    const Dummy result = dummy(find(pattern.result()) != nullptr ? *find(pattern.result()) : pattern);
    if (result.shape != Dummy::Shape::scalar || (result.is_text && !is_bind_c)) return std::nullopt;
    side.signature.result = result.type;
    return side;
  }

  Dummy dummy(const ModuleSymbol& symbol) {
    const Item& attributes = symbol.attributes();
    Dummy result{.name = std::string(symbol.name),
                 .type = type_of(symbol.type()),
                 .rank = static_cast<uint64_t>(std::max<int64_t>(symbol.shape()[0].number(), 0)),
                 .is_value = attributes.has("VALUE"),
                 .is_optional = attributes.has("OPTIONAL"),
                 .is_text = symbol.type()[0].text == "CHARACTER"};
    result.has_assumed_length = result.is_text && symbol.type()[6][0].items.empty();
    if (attributes.has("DUMMY") && attributes[0].text == "PROCEDURE") result.type = {};
    if (symbol.type()[0].text == "CLASS") return result;
    if (is_indirect(attributes)) result.shape = Dummy::Shape::indirect;
    if (attributes.has("DIMENSION"))
      result.shape = matches("EXPLICIT ASSUMED_SIZE", symbol.shape()[2].text) ? Dummy::Shape::array
                                                                              : Dummy::Shape::described;
    return result;
  }

  Type type_of(const Item& type) {
    const std::string_view name = type[0].text;
    const uint64_t kind = type[1].number() == 10 ? 16 : static_cast<uint64_t>(type[1].number());
    if (name == "DERIVED") return derived(type[1].number());
    if (name == "ASSUMED") return {.kind = Type::Kind::none};
    if (name == "REAL") return floating_of(kind);
    if (name == "COMPLEX") return complex_of(2 * kind);
    if (name == "CHARACTER") return kind == 1 ? builtin_type("char") : Type{};
    if (name == "LOGICAL") return logical_of(kind);
    return matches("INTEGER UNSIGNED", name) ? integer_of(kind, name != "UNSIGNED") : Type{};
  }

  Type derived(int64_t id) {
    constexpr size_t kMostMembers = 20000;
    const auto found = symbols_.find(id);
    if (found == symbols_.end() || contains(open_, id) || open_.size() > 32) return {};
    const ModuleSymbol& symbol = found->second;
    if (symbol.module == "__iso_c_binding")
      return pointer_to(lower(symbol.name) == "c_funptr" ? any_function() : Type{});
    if (open_.empty()) members_ = 0;
    open_.push_back(id);
    std::vector<Type> members;
    for (const Item& component : symbol.components().items)
      members.push_back(++members_ > kMostMembers ? Type{} : member(component));
    open_.pop_back();
    return record_of(lower(symbol.name), std::move(members));
  }

  Type member(const Item& component) {
    const Item& shape = component[3];
    if (is_indirect(component[6])) return {};
    Type type = type_of(component[2]);
    if (component[2][0].text == "CHARACTER") {
      const int64_t length = constant_in(component[2][6][0]).value_or(0);
      if (length != 1) type = array_of(type, static_cast<uint64_t>(std::max<int64_t>(length, 0)));
    }
    for (size_t at = 3; at + 1 < shape.items.size(); at += 2) {
      const std::optional<int64_t> first = constant_in(shape[at]);
      const std::optional<int64_t> last = constant_in(shape[at + 1]);
      type = array_of(type, first && last && *last >= *first
                                ? static_cast<uint64_t>(*last) - static_cast<uint64_t>(*first) + 1
                                : 0);
    }
    type.label = component[1].text;
    return type;
  }

  std::string source_;
  std::map<int64_t, ModuleSymbol> symbols_;
  std::vector<int64_t> open_;
  size_t members_ = 0;
};

}  // namespace

ModuleFile read_gfortran_module(std::string_view text) {
  const auto [header, body] = llvm::StringRef(text).split('\n');
  if (!matches("GFORTRAN?module?version?'1[56]'?*", header)) return {};
  const std::optional<Item> all = parse_items(body);
  if (!all || all->items.size() < 2) return {};
  return GfortranModule((*all)[all->items.size() - 2], header.split(" created from ").second).read();
}

}  // namespace accdoctor

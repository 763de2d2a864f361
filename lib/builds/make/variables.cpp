#include "builds/make/variables.h"

#include "support/error.h"

namespace accdoctor::make {
namespace {

constexpr size_t kDeepestReference = 100;

Words function_arguments(std::string_view text) {
  Words arguments(1);
  int depth = 0;
  for (const char c : text) {
    if (c == '(' || c == '{') ++depth;
    if (c == ')' || c == '}') --depth;
    if (c == ',' && depth == 0) {
      arguments.emplace_back();
    } else {
      arguments.back() += c;
    }
  }
  return arguments;
}

}  // namespace

void require_expandable(size_t bytes) {
  if (bytes > size_t{256} << 20) throw InputError("", "its variables expand to more than 256 MiB");
}

std::string Variables::expand(std::string_view text, Uses& uses) {
  if (++depth_ > kDeepestReference)
    throw InputError("", "its variables refer to each other more than 100 deep");
  std::string result;
  for (size_t at = text.find('$'); at != std::string_view::npos && at + 1 < text.size();
       at = text.find('$')) {
    result += text.substr(0, at);
    text.remove_prefix(at + 1);
    size_t length = 1;
    if (text[0] == '(' || text[0] == '{') {
      const char close = text[0] == '(' ? ')' : '}';
      for (size_t open = 1; length < text.size() && open > 0; ++length) {
        if (text[length] == text[0]) ++open;
        if (text[length] == close) --open;
      }
      result += reference(text.substr(1, length - 2), uses);
    } else {
      result += text[0] == '$' ? "$" : value_of(std::string(1, text[0]), uses);
    }
    text.remove_prefix(length);
  }
  result += text;
  --depth_;
  // Each reference counts, so that empty ones cannot multiply without end.
  work_ += result.size() + 64;
  require_expandable(work_);
  return result;
}

Words Variables::words_of(const std::string& name) {
  Uses uses;
  return blank_separated(without_unset(value_of(name, uses)));
}

const Variable* Variables::find(const std::string& name) const {
  if (locals.contains(name)) return &locals.at(name);
  return globals.contains(name) ? &globals.at(name) : nullptr;
}

void Variables::assign(Scope& scope, const std::string& name, const std::string& sign, Variable variable) {
  const Variable* old = find(name);
  if (old != nullptr && (old->origin > variable.origin || sign == "?=")) return;
  if (sign == "?=" && guess("the environment sets " + name, false)) variable = {.value = {kUnknown}};
  if (sign == "!=") variable.value = kUnknown;
  variable.is_simple = sign == ":=" || (sign == "+=" && old != nullptr && old->is_simple);
  if (variable.is_simple) variable.value = expand(variable.value, variable.uses);
  if (sign == "+=") {
    old = find(name);
    Variable earlier{.value = {kUnset}};
    // One that is replaced need not be copied, which for each of many lines would take quadratic time.
    if (const auto own = scope.find(name); own != scope.end() && old == &own->second) {
      earlier = std::move(own->second);
    } else if (old != nullptr) {
      earlier = *old;
    }
    variable.value = std::move(earlier.value.append(" ").append(variable.value));
    variable.uses.add(earlier.uses);
  }
  scope[name] = std::move(variable);
}

bool Variables::guess(const std::string& question, bool likely) {
  add_unique(guesses, question);
  return likely != reversed_.contains(question);
}

std::string Variables::reference(std::string_view inside, Uses& uses) {
  const size_t blank = inside.find_first_of(" \t");
  if (const std::string name(inside.substr(0, blank));
      blank != std::string_view::npos && !matches("*[!a-z-]*", name)) {
    Words arguments = function_arguments(llvm::StringRef(inside.substr(blank)).ltrim());
    if (matches("if or and foreach call eval value origin error info warning", name))
      return control(name, arguments, uses);
    for (std::string& argument : arguments) argument = expand(argument, uses);
    return text_function(name, std::move(arguments), folder_);
  }
  const std::string text = without_unset(expand(inside, uses));
  const auto [name, change] = llvm::StringRef(text).split(':');
  if (!change.contains('=')) return value_of(text, uses);
  const auto [from, to] = change.split('=');
  const std::string stem = from.contains('%') ? "" : "%";
  return text_function("patsubst", {stem + from.str(), stem + to.str(), value_of(name.str(), uses)}, folder_);
}

std::string Variables::value_of(const std::string& name, Uses& uses) {
  if (is_uncertain(name)) return {kUnknown};
  if (matches("[@<^+*?][DF]", name)) {
    const std::string part =
        text_function(name[1] == 'D' ? "dir" : "notdir", {value_of({name[0]}, uses)}, folder_);
    return text_function("patsubst", {"%/", "%", part}, folder_);
  }
  uses.names.insert(name);
  const Variable* variable = find(name);
  if (variable == nullptr) return {kUnset};
  if (variable->origin == Variable::Origin::built_in && matches("CC CXX FC", name) &&
      guess("the environment sets " + name, false))
    return {kUnknown};
  uses.add(variable->uses);
  // A copy, since a $(call) within it replaces the locals.
  return variable->is_simple ? variable->value : expand(std::string(variable->value), uses);
}

bool Variables::holds(const std::string& condition, const std::string& value) {
  const bool is_set = !llvm::StringRef(value).trim(" \t\n\x01\x02").empty();
  return is_set || (is_uncertain(value) && guess(condition, false));
}

std::string Variables::with_locals(const Scope& more, std::string_view text, Uses& uses) {
  Scope outer = locals;
  for (const auto& [name, variable] : more) locals[name] = variable;
  std::string result = expand(text, uses);
  locals = std::move(outer);
  return result;
}

std::string Variables::control(const std::string& function, const Words& arguments, Uses& uses) {
  const auto from = [&](size_t first) {
    return first < arguments.size() ? fmt::to_string(fmt::join(std::span(arguments).subspan(first), ","))
                                    : "";
  };
  const auto expanded = [&](size_t index) {
    return index < arguments.size() ? expand(arguments[index], uses) : "";
  };
  const auto name = [&] { return squeezed(without_unset(expanded(0))); };
  if (function == "if") return holds(arguments[0], expanded(0)) ? expanded(1) : expand(from(2), uses);
  if (function == "or" || function == "and") {
    std::string value;
    for (size_t i = 0; i < arguments.size(); ++i) {
      value = expanded(i);
      if (holds(arguments[i], value) == (function == "or")) break;
    }
    return value;
  }
  if (function == "foreach") {
    Words parts;
    for (const std::string& word : blank_separated(without_unset(expanded(1))))
      parts.push_back(with_locals({{name(), {word}}}, from(2), uses));
    return join(parts, " ");
  }
  if (function == "call") {
    constexpr size_t kUsualParameters = 10;
    Scope parameters;
    for (size_t i = 1; i < std::max(arguments.size(), kUsualParameters); ++i)
      parameters[std::to_string(i)] = {expanded(i)};
    return with_locals(parameters, "$(" + name() + ")", uses);
  }
  if (function == "value" || function == "origin") {
    constexpr std::array kOrigins{"default", "file", "command line", "override"};
    const Variable* variable = find(name());
    if (variable == nullptr) return std::string(function == "origin" ? "undefined" : "") + kUnset;
    return function == "value" ? variable->value : kOrigins.at(static_cast<size_t>(variable->origin));
  }
  if (function == "eval") {
    Variable text;
    text.value = expand(from(0), text.uses);
    evaluated.push_back(std::move(text));
  }
  has_stopped |= function == "error";
  return "";
}

}  // namespace accdoctor::make

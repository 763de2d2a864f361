#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include "formats/device/device_code.h"
#include "support/error.h"
#include "support/tokens.h"

namespace accdoctor {
namespace {

Tokens tokenize(std::string_view text) {
  return {text.substr(0, text.find('\0')), "(){}[];,=+-<>@!|:", "//"};
}

bool is_name(std::string_view token) {
  return !token.empty() && (llvm::isAlpha(token[0]) || token[0] == '_' || token[0] == '$' || token[0] == '%');
}

/// .b8, .s32, .f64 and their kin.
bool is_type(std::string_view token) {
  return token.size() > 2 && token[0] == '.' && llvm::StringRef("bsuf").contains(token[1]) &&
         token[2] > '0' && token[2] <= '9';
}

uint32_t number(std::string_view token) {
  uint32_t value = 0;
  return llvm::StringRef(token).getAsInteger(0, value) ? 0 : value;
}

/// Reads the module-level declarations, and of a function's body only the names that it mentions.
class Reader {
 public:
  Reader(const Binary& owner, std::string_view text, Detail detail)
      : owner_(owner), detail_(detail), tokens_(tokenize(text)) {}

  DeviceCode read() && {
    for (DeviceSymbol symbol = blank(); !tokens_.done();) {
      const std::string_view token = tokens_.next();
      if (token == ".visible") symbol.binding = Binding::global;
      if (token == ".weak" || token == ".common") symbol.binding = Binding::weak;
      if (token == ".extern") symbol = {.binding = Binding::global, .defined = false};
      if (token == ".file") read_file_directive();
      if (token == "{") skip_braces();
      if (token == ".entry" || token == ".func") {
        symbol.kind = token == ".entry" ? DeviceKind::kernel : DeviceKind::function;
        read_function(std::exchange(symbol, blank()));
      } else if (token == ".global" || token == ".const" || token == ".shared") {
        symbol.kind = DeviceKind::variable;
        if (token == ".const") symbol.space = DeviceSpace::constant;
        if (token == ".shared") symbol.space = DeviceSpace::shared;
        read_variable(std::exchange(symbol, blank()));
      }
    }
    // .file may follow the code, so until here a use's source is the file's number.
    for (DeviceSymbol& symbol : code_.symbols) {
      for (DeviceUse& use : symbol.uses) use.source = sources_[use.source];
    }
    return std::move(code_);
  }

 private:
  static DeviceSymbol blank() { return {.binding = Binding::local, .defined = true}; }

  std::string_view require_token() {
    if (tokens_.done()) throw InputError(owner_.name(), "cut short (PTX ends inside a declaration)");
    return tokens_.next();
  }

  void skip_braces() {
    if (!tokens_.skip_braces()) require_token();
  }

  void read_file_directive() {
    const std::string index(tokens_.next());
    sources_[index] = unquoted(tokens_.next());
  }

  /// A definition replaces an earlier declaration of the same name.
  DeviceSymbol& declare(const DeviceSymbol& symbol) {
    const auto [entry, added] = index_.try_emplace(symbol.name, code_.symbols.size());
    if (added) code_.symbols.push_back(symbol);
    DeviceSymbol& known = code_.symbols[entry->second];
    if (symbol.defined) known = symbol;
    return known;
  }

  struct Parameters {
    std::string codes;  // in the notation of DeviceSymbol::prototype
    std::vector<uint32_t> alignments;
  };

  /// The rest of a list of .param.
  Parameters read_parameters() {
    Parameters list;
    for (std::string_view token = require_token(); token != ")"; token = require_token()) {
      if (token == ".param" || token == ".reg") list.alignments.push_back(0);
      if (token == ".align" && !list.alignments.empty()) list.alignments.back() = number(require_token());
      if (is_type(token)) list.codes += token.ends_with("64") ? 'l' : 'i';
      if (token != "[" || list.codes.empty()) continue;
      list.codes.back() = 'b';
      list.codes += std::to_string(number(require_token()));
    }
    return list;
  }

  void read_function(DeviceSymbol symbol) {
    Parameters result{"v", {0}};
    Parameters parameters;
    std::string_view token = require_token();
    for (; token != ";" && token != "{"; token = require_token()) {
      if (token == "(") (symbol.name.empty() ? result : parameters) = read_parameters();
      if (token == ".pragma") {
        while (require_token() != ";") {
        }
      }
      if (symbol.name.empty() && is_name(token)) symbol.name = token;
    }
    symbol.defined = token == "{";
    if (symbol.kind == DeviceKind::function) {
      symbol.prototype = result.codes + parameters.codes;
      symbol.alignments = result.alignments;
      append(symbol.alignments, parameters.alignments);
    }
    DeviceSymbol& function = declare(symbol);
    if (symbol.defined) detail_ == Detail::all ? read_body(function) : skip_braces();
  }

  void read_body(DeviceSymbol& function) {
    llvm::StringMap<bool> seen;
    DeviceUse place;
    std::string_view store;
    for (int depth = 1; depth > 0;) {
      const std::string_view token = require_token();
      if (token.starts_with("st.") || token.starts_with("ld.")) store = token;
      if (token == "func_retval0") function.returns_floating |= matches("st.param*.f32 st.param*.f64", store);
      if (token == "{") ++depth;
      if (token == "}") --depth;
      if (token == ".file") read_file_directive();
      if (token == ".loc") {
        place.source = require_token();
        place.line = number(require_token());
      } else if (index_.contains(token) && seen.try_emplace(token).second) {
        function.uses.push_back({std::string(token), place.source, place.line});
      }
    }
  }

  void read_variable(DeviceSymbol symbol) {
    symbol.size = 1;
    std::string_view token = require_token();
    for (; token != ";" && token != "="; token = require_token()) {
      if (token == ".managed") symbol.space = DeviceSpace::managed;
      if (token == "[") symbol.size *= number(require_token());
      if (is_type(token)) symbol.size *= number(token.substr(2)) / 8;
      if (matches(".v[248]", token)) symbol.size *= number(token.substr(2));
      if (symbol.name.empty() && is_name(token)) symbol.name = token;
    }
    declare(symbol);
    for (; token != ";"; token = require_token()) {
      if (token == "{" && detail_ == Detail::names) skip_braces();
      const auto known = index_.find(token);
      if (known != index_.end() && code_.symbols[known->second].kind != DeviceKind::variable) {
        code_.address_taken.emplace_back(token);
      }
    }
  }

  const Binary& owner_;
  Detail detail_;
  Tokens tokens_;
  DeviceCode code_;
  llvm::StringMap<size_t> index_;
  std::map<std::string, std::string> sources_;
};

}  // namespace

bool is_ptx(std::string_view text) {
  constexpr size_t kLongestPreamble = 65536;
  return tokenize(text.substr(0, kLongestPreamble)).next() == ".version";
}

Arch ptx_arch(std::string_view text) {
  for (Tokens tokens = tokenize(text); !tokens.done();) {
    if (tokens.next() == ".target") return parse_arch(tokens.next()).value_or(Arch{});
  }
  return {};
}

Version ptx_version(std::string_view text) {
  Tokens tokens = tokenize(text);
  tokens.next();
  return parse_version(tokens.next()).value_or(Version{});
}

DeviceCode read_ptx(const Binary& owner, std::string_view text, Detail detail) {
  DeviceCode code = Reader(owner, text, detail).read();
  code.toolkit = find_toolkit_banner(text.substr(0, text.find(".version")));
  return code;
}

}  // namespace accdoctor

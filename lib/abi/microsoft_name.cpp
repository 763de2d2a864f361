#include "abi/microsoft_name.h"

#include <cmath>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/MicrosoftDemangle.h>

#include "support/text.h"

namespace accdoctor {
namespace {

namespace ms = llvm::ms_demangle;

/// The demangler prints templates while it parses, so the cost must be known before. A digit may repeat an
/// earlier part, and only a template or a function's type can hold such digits and be repeated in its turn.
bool is_cheap_to_demangle(std::string_view symbol) {
  // MSVC itself puts a hash in place of a longer one.
  constexpr size_t kLongestSymbol = 4096;
  constexpr double kMostText = 1 << 24;
  if (symbol.size() > kLongestSymbol) return false;
  double repeats = 0;
  double levels = 1;
  for (size_t at = 1; at < symbol.size(); ++at) {
    if (llvm::isLower(symbol[at - 1]) && llvm::isLower(symbol[at])) {
      at = std::min(symbol.find('@', at), symbol.size());  // the rest of an identifier
    } else if (llvm::isDigit(symbol[at])) {
      ++repeats;
    } else if (const std::string_view pair = symbol.substr(at - 1, 2);
               pair == "?$" || pair == "_E" || symbol[at] == 'Z') {
      ++levels;
    }
  }
  levels = std::clamp(repeats, 1.0, levels);
  return static_cast<double>(symbol.size()) * std::pow(1 + (repeats / levels), levels) <= kMostText;
}

const ms::FunctionSignatureNode* function_in(const ms::SymbolNode* symbol) {
  return symbol->kind() == ms::NodeKind::FunctionSymbol
             ? static_cast<const ms::FunctionSymbolNode*>(symbol)->Signature
             : nullptr;
}

std::span<ms::Node* const> components_of(const ms::SymbolNode* symbol) {
  if (symbol->Name == nullptr) return {};
  return {symbol->Name->Components->Nodes, symbol->Name->Components->Count};
}

Words texts_of(std::span<ms::Node* const> nodes) {
  Words texts;
  for (const ms::Node* node : nodes) texts.push_back(text_of(node));
  return texts;
}

}  // namespace

MicrosoftName::MicrosoftName(std::string_view symbol) {
  if (!is_microsoft_name(symbol) || !is_cheap_to_demangle(symbol)) return;
  parser_ = std::make_unique<ms::Demangler>();
  const ms::SymbolNode* parsed = parser_->parse(symbol);
  if (!parser_->Error && symbol.empty()) root_ = parsed;
}

MicrosoftName::~MicrosoftName() = default;

std::string MicrosoftName::scope() const {
  const std::span<ms::Node* const> parts = components_of(root_);
  return parts.empty() ? "" : join(texts_of(parts.first(parts.size() - 1)), "::");
}

std::string MicrosoftName::last_name() const {
  const std::span<ms::Node* const> parts = components_of(root_);
  return text_of(parts.empty() ? root_ : parts.back());
}

std::string MicrosoftName::parameters() const {
  const ms::FunctionSignatureNode* function = function_in(root_);
  if (function == nullptr) return "";
  Words types;
  if (function->Params != nullptr) types = texts_of({function->Params->Nodes, function->Params->Count});
  if (function->IsVariadic) types.emplace_back("...");
  return "(" + join(types, ", ") + ")";
}

std::string MicrosoftName::text() const {
  const ms::FunctionSignatureNode* function = function_in(root_);
  if (root_->Name == nullptr || (function == nullptr && root_->kind() != ms::NodeKind::VariableSymbol))
    return text_of(root_);
  const bool is_const = function != nullptr && (function->Quals & ms::Q_Const) != 0;
  return text_of(root_->Name) + parameters() + (is_const ? " const" : "");
}

std::string MicrosoftName::whole_text() const { return root_->toString(); }

std::string text_of(const ms::Node* node) {
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags
  const auto flags = static_cast<ms::OutputFlags>(ms::OF_NoCallingConvention | ms::OF_NoTagSpecifier);
  std::string text = node->toString(flags);
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kSpellings{
      {{"__cdecl ", ""}, {" *", "*"}, {" &", "&"}, {"*const", "* const"}, {"__int64", "long long"}}};
  for (const auto& [from, to] : kSpellings) text = replaced(text, from, to);
  return text;
}

}  // namespace accdoctor

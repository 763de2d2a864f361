#include "abi/name_tree.h"

#include <algorithm>
#include <vector>

#include <llvm/ADT/STLExtras.h>
#include <llvm/Demangle/ItaniumDemangle.h>
#include <llvm/Support/Allocator.h>

#include "support/lists.h"

namespace accdoctor {
namespace {

namespace tree = llvm::itanium_demangle;
using tree::Node;

constexpr size_t kLongestSymbol = 16384;
constexpr size_t kDeepest = 1024;
constexpr uint64_t kLongestText = uint64_t{1} << 20;
// A conversion operator names a template argument that comes later.
constexpr uint64_t kLongestLaterArgument = 2048;

/// What printing a node takes. It stands in memory before that node.
struct Cost {
  uint64_t text = 1;
  uint32_t longest_pack = 0;
  bool refers_forward = false;

  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): makeNode has put it there.
  static const Cost& of(const Node* node) { return reinterpret_cast<const Cost*>(node)[-1]; }

  template <class Part>
  void add(const Part& part) {
    if constexpr (std::is_same_v<Part, tree::NodeArray>) {
      for (const Node* element : part) add(element);
    } else if constexpr (std::is_same_v<Part, std::string_view>) {
      text += part.size();
    } else if constexpr (std::is_convertible_v<Part, const Node*> && std::is_pointer_v<Part>) {
      if (part == nullptr) return;
      text += of(part).text;
      longest_pack = std::max(longest_pack, of(part).longest_pack);
      refers_forward |= of(part).refers_forward;
    }
  }

  /// Only one element of a pack is printed at a time.
  static Cost of_pack(tree::NodeArray elements) {
    Cost cost{.longest_pack = static_cast<uint32_t>(elements.size())};
    cost.add(elements);
    cost.text = 1;
    for (const Node* element : elements) cost.text = std::max(cost.text, of(element).text);
    return cost;
  }
};

}  // namespace

/// Each of the grammar's cycles goes through one of these functions.
// NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method): LLVM calls these.
class NodeMemory {  // NOLINT(misc-use-internal-linkage): a member class derives from it.
 public:
  void reset() { memory_.Reset(); }

  template <class T, class... Parts>
  T* makeNode(Parts&&... parts) {
    static_assert(alignof(T) <= alignof(Cost));
    Cost* cost = new (memory_.Allocate(sizeof(Cost) + sizeof(T), alignof(Cost))) Cost;
    if constexpr (std::is_same_v<T, tree::ParameterPack>) {
      *cost = Cost::of_pack(parts...);
    } else {
      (cost->add(parts), ...);
    }
    T* node = new (cost + 1) T(std::forward<Parts>(parts)...);
    if constexpr (std::is_same_v<T, tree::ForwardTemplateReference>) {
      *cost = {.text = kLongestLaterArgument, .refers_forward = true};
      forward_.push_back(node);
    } else if constexpr (llvm::is_one_of<T, tree::ParameterPackExpansion, tree::SizeofParamPackExpr,
                                         tree::FoldExpr>::value) {
      cost->text *= std::max(cost->longest_pack, 1U);
    }
    cost->text = std::min(cost->text, kLongestText + 1);
    return node;
  }

  void* allocateNodeArray(size_t count) { return static_cast<void*>(memory_.Allocate<Node*>(count)); }

  [[nodiscard]] bool can_print(const Node* root) const {
    return Cost::of(root).text <= kLongestText && all_of(forward_, [](const auto* reference) {
             if (reference->Ref == nullptr) return false;
             const Cost& cost = Cost::of(reference->Ref);
             return cost.text <= kLongestLaterArgument && cost.longest_pack <= 1 && !cost.refers_forward;
           });
  }

 private:
  llvm::BumpPtrAllocator memory_;
  std::vector<const tree::ForwardTemplateReference*> forward_;
};

class NameTree::Parser : public tree::AbstractManglingParser<Parser, NodeMemory> {
 public:
  using AbstractManglingParser::AbstractManglingParser;

  Node* parseType() {
    return nested([&] { return AbstractManglingParser::parseType(); });
  }
  Node* parseQualifiedType() {
    return nested([&] { return AbstractManglingParser::parseQualifiedType(); });
  }
  Node* parseExpr() {
    return nested([&] { return AbstractManglingParser::parseExpr(); });
  }
  Node* parseBracedExpr() {
    return nested([&] { return AbstractManglingParser::parseBracedExpr(); });
  }
  Node* parseTemplateArg() {
    return nested([&] { return AbstractManglingParser::parseTemplateArg(); });
  }
  Node* parseName(NameState* state = nullptr) {
    return nested([&] { return AbstractManglingParser::parseName(state); });
  }
  Node* parseEncoding(bool with_parameters = true) {
    return nested([&] { return AbstractManglingParser::parseEncoding(with_parameters); });
  }
  Node* parseTemplateParamDecl(TemplateParamList* list) {
    return nested([&] { return AbstractManglingParser::parseTemplateParamDecl(list); });
  }

 private:
  template <class Parse>
  Node* nested(const Parse& parse_part) {
    if (depth_ == kDeepest) return nullptr;
    ++depth_;
    Node* node = parse_part();
    --depth_;
    return node;
  }

  size_t depth_ = 0;
};
// NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

NameTree::NameTree(std::string_view symbol) {
  if (!symbol.starts_with("_Z") || symbol.size() > kLongestSymbol) return;
  parser_ = std::make_unique<Parser>(symbol.data(), symbol.data() + symbol.size());
  const Node* root = parser_->parse();
  if (root != nullptr && parser_->ASTAllocator.can_print(root)) root_ = root;
}

NameTree::~NameTree() = default;

std::string text_of(const Node* node) {
  tree::OutputBuffer buffer;
  node->print(buffer);
  const std::unique_ptr<char, decltype(&std::free)> owner(buffer.getBuffer(), &std::free);
  return std::string(std::string_view(buffer));
}

}  // namespace accdoctor

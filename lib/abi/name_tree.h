#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace llvm::itanium_demangle {
class Node;
}

namespace accdoctor {

/// A C++ symbol as LLVM's demangler parses it, within limits: a short one can nest without end, or stand for
/// gigabytes of text.
class NameTree {
 public:
  using Node = llvm::itanium_demangle::Node;

  /// The tree points into `symbol`.
  explicit NameTree(std::string_view symbol);
  NameTree(const NameTree&) = delete;
  NameTree& operator=(const NameTree&) = delete;
  ~NameTree();

  /// Null for a symbol that is not C++, or is past a limit.
  [[nodiscard]] const Node* root() const { return root_; }

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
  const Node* root_ = nullptr;
};

std::string text_of(const NameTree::Node* node);

}  // namespace accdoctor

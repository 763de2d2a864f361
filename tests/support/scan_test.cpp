#include "support/scan.h"

#include <random>

#include <gtest/gtest.h>

namespace accdoctor {
namespace {

TEST(Scan, AgreesWithTheStandardLibrary) {
  std::mt19937 random(2026);
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text(random() % 70, 'x');
    for (char& letter : text)
      letter = std::string_view(
                   "  --cc\xff"
                   "x{}")
                   .at(random() % (trial % 2 == 0 ? 8 : 10));
    ASSERT_EQ(has_part(text, " -c "), text.find(" -c ") != std::string::npos) << text;
    ASSERT_EQ(find_any(text, '{', '}'), std::min(text.find_first_of("{}"), text.size())) << text;
  }
}

}  // namespace
}  // namespace accdoctor

#include "harness/pages.h"

#include "harness/case_file.h"
#include "harness/sandbox.h"
#include "support/system.h"

namespace accdoctor {
namespace {

TEST(Pages, NameOnlyExamplesThatExist) {
  for (const std::string& page : pages_with_examples()) {
    SCOPED_TRACE(page);
    for (const MarkedBlock& block : marked_blocks(contents_of(page)))
      EXPECT_TRUE(is_file(SOURCE_FOLDER "/tests/examples/" + block.example + ".case")) << block.example;
  }
}

TEST(Pages, OfEachRuleShowItsFinding) {
  const Words pages = files_below(SOURCE_FOLDER "/docs/rules");
  ASSERT_FALSE(pages.empty());
  for (const std::string& page : pages) {
    const std::string text = contents_of(page);
    std::string shown;
    for (const MarkedBlock& block : marked_blocks(text)) shown += text.substr(block.start, block.size);
    EXPECT_THAT(text, HasSubstr("\n## Example\n")) << page;
    EXPECT_THAT(shown, HasSubstr("[" + replaced(file_name(page), ".md", "]"))) << page;
  }
}

TEST(Pages, HaveMarkersOnlyOutsideOfBlocks) {
  const std::string page =
      "```\n<!-- example: quoted -->\n```\n<!-- example: a#b -->\n```console\nold\n```\n";
  const std::vector<MarkedBlock> blocks = marked_blocks(page);
  ASSERT_EQ(blocks.size(), 1);
  EXPECT_EQ(blocks[0].example, "a");
  EXPECT_EQ(blocks[0].part, "b");
  EXPECT_EQ(page.substr(blocks[0].start, blocks[0].size), "old\n");
}

TEST(Pages, WithAMarkerThatChecksNothingAreRefused) {
  for (const char* page : {"<!-- example: a -->\ntext\n```\n```\n", "<!-- example: a -->\n```\n",
                           "<!--example a-->\n```\n```\n"})
    EXPECT_THROW(marked_blocks(page), std::runtime_error) << page;
}

}  // namespace
}  // namespace accdoctor

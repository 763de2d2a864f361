#pragma once

#include "support/text.h"

namespace accdoctor {

// Edits of a build file that keep its indentation, its line ends and its comments, which start with #.

/// Counts from 1.
size_t line_number_at(std::string_view text, size_t at);
/// That of the line which has this offset.
std::string indentation_at(std::string_view text, size_t at);

/// Adds lines below the line on which something ends at `end`, or right there if more code follows it.
void insert_lines_after(std::string& text, size_t end, const Words& lines, const std::string& indentation);
/// Adds lines above what starts at `begin`, and above the comment lines that lead it.
void insert_lines_before(std::string& text, size_t begin, const Words& lines);
/// Adds an item to a list whose last one ends at `end`. It gets its own line if the item at `model` has one.
void insert_item(std::string& text, size_t model, size_t end, const std::string& item);
/// Takes the blanks before it too, and its line if nothing else is on that.
void erase_item(std::string& text, size_t begin, size_t end);

}  // namespace accdoctor

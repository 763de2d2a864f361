"""Runs accdoctor and its peers side by side. See docs/performance.md."""

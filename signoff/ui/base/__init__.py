"""Safe text, wording, links, buttons, and what one tab remembers."""

rules:
  unpinned-uses:
    config:
      policies:
        # Actions are pinned by tag.
        "*": ref-pin

"""The colours of the picture, the report and the review page: one for light, one for dark."""

PALETTE = {
    "page": ("#f7f6f2", "#14161a"),
    "card": ("#ffffff", "#1d2026"),
    "edge": ("#e1dfd7", "#30353e"),
    "line": ("#b4b2a9", "#565d69"),
    "track": ("#eae8e1", "#31363f"),
    "ink": ("#1f2328", "#e8eaed"),
    "quiet": ("#62666d", "#a0a7b2"),
    "accent": ("#3556b8", "#93aefc"),
    "support": ("#0d7466", "#56c9b3"),
    "support-tint": ("#d9efe9", "#1a3b38"),
    "attack": ("#b03f1c", "#f59a79"),
    "attack-tint": ("#fae4da", "#452a23"),
    "undecided": ("#7d5f00", "#e2c064"),
    "undecided-tint": ("#f5ebc8", "#3c351e"),
}

TONES = {"true": "support", "false": "attack", "undecided": "undecided"}

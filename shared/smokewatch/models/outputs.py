"""The network's outputs, in the order of its logits. Training and inference both read this."""

from itertools import accumulate

from smokewatch.labels import HEADS, RELATIONS

NO_RELATION = "NONE"
OUTPUTS: dict[str, tuple[str, ...]] = {
    **{str(head): labels for head, labels in HEADS.items()},
    "relapse": ("no", "yes"),
    "relation": (NO_RELATION, *RELATIONS),
}
COLUMNS: dict[str, slice] = {
    name: slice(end - len(labels), end)
    for (name, labels), end in zip(
        OUTPUTS.items(), accumulate(map(len, OUTPUTS.values())), strict=True
    )
}
WINDOW = 160  # tokens read at once, besides the two that mark the ends

"""Where Anthropic's cache breakpoints go."""

from ctxmode.formats.shapes import Json


def mark(blocks: list[Json]) -> None:
    """Put a breakpoint on the last of these blocks, if there is one."""
    if blocks:
        blocks[-1] = blocks[-1] | {"cache_control": {"type": "ephemeral"}}


def mark_ends(messages: list[Json]) -> None:
    """Mark the end of this request, to write the cache, and the end of the one before, to read it.

    The provider looks only 20 blocks back from a breakpoint, and one step can add more than that.
    """
    replies = (index for index in range(len(messages) - 1, 0, -1) if messages[index]["role"] == "assistant")
    for end in (len(messages), next(replies, 0)):
        if end and messages[end - 1]["role"] != "assistant":
            mark(messages[end - 1]["content"])

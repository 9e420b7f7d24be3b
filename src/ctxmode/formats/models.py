"""The rules that depend on which model is asked."""

import re
from functools import lru_cache
from typing import NamedTuple


class Rules(NamedTuple):
    """What a model demands. The defaults are for a model that we do not know."""

    binds_thinking: bool = True  # Anthropic: a signature covers everything before it
    own_thinking: bool = False  # Anthropic: thinking that another vendor signed is refused
    takes_reasoning: bool = True  # Responses: reasoning items may be replayed
    needs_reasoning_content: bool = False  # chat: on every assistant message
    needs_signature: bool = False  # chat: on the first call of every step
    needs_markers: bool = False  # chat: nothing is cached without `cache_control`
    longest_id: int | None = None  # chat: of a tool call


# Every row whose pattern is found in the model's name applies.
_TABLE: dict[str, dict[str, bool | int]] = {
    r"claude": {"own_thinking": True},
    r"claude-(3|[a-z]+-(4|5(?![-.][1-9]\b)))": {"binds_thinking": False},
    r"anthropic/": {"needs_markers": True},
    r"deepseek|qwen|kimi|glm|minimax": {"binds_thinking": False},
    r"deepseek": {"needs_reasoning_content": True},
    r"gemini-(?![12]\b)": {"needs_signature": True},
    r"gpt-\d|(^|/)o\d": {"longest_id": 40},
    r"gpt-[34]": {"takes_reasoning": False},
}


@lru_cache(maxsize=256)
def rules_for(model: str | None) -> Rules:
    """The rules for a model's name, with or without a vendor's prefix or a date."""
    name = (model or "")[:200].lower()
    found = {key: value for pattern, row in _TABLE.items() if re.search(pattern, name) for key, value in row.items()}
    return Rules(**found)  # type: ignore[arg-type]

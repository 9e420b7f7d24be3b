"""When a goal is over."""


def finishes(goal: str, reply: str) -> bool:
    """Whether the assistant's reply says that the goal is done."""
    return reply.lower().startswith(("done", "已完成"))

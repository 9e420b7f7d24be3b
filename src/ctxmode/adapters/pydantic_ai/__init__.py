"""Pydantic AI: ``Agent(…, capabilities=[ManagedContext(cm)])``."""

from ctxmode.errors import missing_extra

try:
    from ctxmode.adapters.pydantic_ai.capability import ManagedContext
except ModuleNotFoundError as error:
    raise missing_extra("The Pydantic AI adapter", "pydantic-ai") from error

__all__ = ["ManagedContext"]

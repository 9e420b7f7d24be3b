"""LangChain and LangGraph: ``create_agent(…, middleware=[ContextMiddleware(cm)])``."""

from ctxmode.errors import missing_extra

try:
    from ctxmode.adapters.langchain.middleware import ContextMiddleware
except ModuleNotFoundError as error:
    raise missing_extra("The LangChain adapter", "langchain") from error

__all__ = ["ContextMiddleware"]

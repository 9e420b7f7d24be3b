"""ctxmode decides what an LLM sees on each turn of a long conversation."""

from ctxmode.clients import wrap
from ctxmode.core.lookup import RECALL_TOOL
from ctxmode.core.modes import MODES, Mode, Shares, Thresholds
from ctxmode.core.settings import Scene
from ctxmode.errors import BudgetError, CtxmodeError, StoreError
from ctxmode.manager import ContextManager
from ctxmode.models.endpoint import Endpoint
from ctxmode.models.summarizer import Summarizer
from ctxmode.session import Session
from ctxmode.stateless import fit
from ctxmode.turn import Turn

__all__ = [
    "MODES",
    "RECALL_TOOL",
    "BudgetError",
    "ContextManager",
    "CtxmodeError",
    "Endpoint",
    "Mode",
    "Scene",
    "Session",
    "Shares",
    "StoreError",
    "Summarizer",
    "Thresholds",
    "Turn",
    "fit",
    "wrap",
]

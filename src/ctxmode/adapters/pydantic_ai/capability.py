"""The capability: one turn for each of a run's request steps."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self, Unpack

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ModelContextWindowExceededError, RetryModelRequest
from pydantic_ai.messages import InstructionPart, ModelRequest, ModelResponse, RetryFeedbackPart, SystemPromptPart
from pydantic_ai.models import Model, ModelRequestContext, ModelRequestParameters, infer_model
from pydantic_ai.models.wrapper import WrapperModel

from ctxmode.adapters.common import function_tool, manager, no_such_model
from ctxmode.adapters.pydantic_ai.asides import attributed, authors, mixed
from ctxmode.adapters.pydantic_ai.lookups import LookingUp
from ctxmode.adapters.pydantic_ai.messages import read, read_reply, usage_of, with_cache_point, write
from ctxmode.adapters.step import Step
from ctxmode.api.inputs import Arguments
from ctxmode.api.manager import ContextManager
from ctxmode.api.threads import threaded
from ctxmode.engine import actions
from ctxmode.formats.shapes import Json
from ctxmode.messages import text_of


class _Step(Step):
    too_long = (ModelContextWindowExceededError,)

    def logged(self) -> dict[str, str]:
        if self._session is None:
            return {}
        return self._session._ledger.look(lambda tx: authors([said.body for said in actions.history(tx, None)]))

    alogged = threaded(logged)


class ManagedContext(AbstractCapability[Any]):
    """Sends the model the session's request in place of the whole history, and records its reply.

    The session is the run's ``conversation_id``, or what ``session(ctx)`` returns; with None, nothing is stored.
    A scene's model is ``models[name]``, or else that name at the agent's provider. ``options`` are ``sync``'s;
    with ``lookups=True``, the model is offered the recall tool, and its calls are answered out of the run's sight.
    """

    def __init__(
        self,
        cm: ContextManager,
        *,
        session: Callable[[RunContext[Any]], Any] = lambda ctx: ctx.conversation_id,
        models: Mapping[str, Model | str] | None = None,
        **options: Unpack[Arguments],
    ) -> None:
        super().__init__()
        self._cm = manager(cm)
        self._session = session
        self._options = options
        self._models = {name: infer_model(model) for name, model in (models or {}).items()}
        self._step: Step | None = None

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        return copy.copy(self)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """A further attempt keeps the turn, and the model that a fallback has moved to."""
        model = request_context.model
        model = model.wrapped if isinstance(model, LookingUp) else model
        if request_context.attempt == 1 or self._step is None:
            self._step = await self._begin(ctx, request_context)
            self._given = request_context
            model = self._model(model, self._step.configured_model)
        given = self._given
        request = replace(
            request_context, model=LookingUp(model, self._step) if self._step.turn._offers_lookups else model
        )
        out = self._step.request()
        if out is None:
            return request
        parts = _instructions(given.model_request_parameters.instruction_parts or [], out.messages)
        messages = with_cache_point(write(out._replace(model=model.model_name)), given.messages)
        parameters = replace(request.model_request_parameters, instruction_parts=parts)
        return replace(request, messages=messages, model_request_parameters=parameters)

    async def on_model_request_error(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, error: Exception
    ) -> ModelResponse:
        if self._step and self._step.overflowed(error) and await self._step.ashrink():
            raise RetryModelRequest
        raise error

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, handler: Any
    ) -> ModelResponse:
        """Only the response that every hook has accepted is recorded."""
        response: ModelResponse = await handler(request_context)
        if self._step:
            await self._step.arecord(read_reply(response), response.state != "complete", usage_of(response))
        return response

    async def _begin(self, ctx: RunContext[Any], request: ModelRequestContext) -> Step:
        options = self._options
        parameters = request.model_request_parameters
        if self._step and any(isinstance(part, RetryFeedbackPart) for part in request.messages[-1].parts):
            options = options | {"scene": self._step.turn.thread}  # a request to try again is no new topic
        instructions = InstructionPart.join(parameters.instruction_parts or [])
        prompt = [ModelRequest([SystemPromptPart(instructions)])] if instructions else []
        step = _Step(self._cm, self._session(ctx), options)
        settings = {**(request.model.settings or {}), **(request.model_settings or {})}
        logged = await step.alogged() if any(each.spans_runs for each in mixed(request.messages)) else {}
        history = read([*prompt, *attributed(request.messages, ctx, logged)])
        await step.abegin(history, _schemas(parameters), request.model.model_name, settings.get("max_tokens"))
        return step

    def _model(self, model: Model, name: str | None) -> Model:
        if name in self._models:
            return self._models[name]
        if name is None or name == model.model_name:
            return model
        if isinstance(model, WrapperModel) or model.provider is None:
            raise no_such_model(name, model)
        kind: Any = type(model)
        renamed: Model = kind(name, provider=model.provider, settings=model.settings)
        return renamed


def _instructions(given: list[InstructionPart], messages: list[Json]) -> list[InstructionPart]:
    """Take the instructions off the request's start. The caller's parts stay, for the cache; ours join the last."""
    joined = InstructionPart.join(given)
    if not joined or messages[0]["role"] != "system":
        return []
    text = text_of(messages.pop(0))
    if not text.startswith(joined):
        return [InstructionPart(text)]
    return [*given[:-1], replace(given[-1], content=given[-1].content + text.removeprefix(joined))]


def _schemas(parameters: ModelRequestParameters) -> list[Json]:
    tools = (*parameters.function_tools, *parameters.output_tools)
    schemas = [
        function_tool(
            tool.name,
            tool.description,
            tool.parameters_json_schema,
            deferred=tool.defer_loading and tool.name not in parameters.revealed_tool_names,
        )
        for tool in tools
    ]
    if (output := parameters.output_object) and not parameters.output_tools:
        schemas.append(function_tool(output.name or "output", output.description, output.json_schema))
    return schemas

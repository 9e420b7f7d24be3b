import pytest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from support import talk

from ctxmode import ContextManager
from ctxmode.otel import instrument


@pytest.mark.parametrize("content", [False, True])
def test_spans_and_metrics_hold_text_only_when_asked(content):
    spans, reader, tracing = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(spans))
    cm = ContextManager(":memory:", max_tokens=500)
    instrument(cm, content=content, tracer_provider=tracing, meter_provider=MeterProvider([reader]))
    talk(cm.session("u"), 20, scene="main:Z90210")
    with tracing.get_tracer("app").start_as_current_span("request"):
        turn = cm.session("u").prepare("My locker is the teal one")
        turn.record("Noted", usage={"prompt_tokens": 300, "completion_tokens": 2})

    *_, prepared, recorded, request = spans.get_finished_spans()
    assert (prepared.name, prepared.parent.span_id) == ("ctxmode.prepare", request.context.span_id)
    assert prepared.attributes["ctxmode.tokens"] == turn.tokens
    assert prepared.attributes["gen_ai.conversation.compacted"] is True
    assert recorded.attributes["gen_ai.usage.input_tokens"] == 300
    (scope,) = reader.get_metrics_data().resource_metrics[0].scope_metrics
    points = {metric.name: metric.data.data_points for metric in scope.metrics}
    assert sum(point.count for point in points["ctxmode.request.tokens"]) == 21
    assert "fold" in {point.attributes["ctxmode.change"] for point in points["ctxmode.request.changes"]}
    exported = str([dict(span.attributes) for span in spans.get_finished_spans()])
    assert ("teal" in exported, "Z90210" in exported) == (content, content)
    assert "Z90210" not in str(points)

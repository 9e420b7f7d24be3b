"""A shop assistant in Chinese and English. Each order that the customer names gets a ticket with its own context."""

import json
import os
import sys

from openai import OpenAI

from ctxmode import ContextManager, Scene

ORDERS = {
    "A12345": {"item": "blue earphones", "price": 299, "status": "delivered"},
    "B67890": {"item": "desk lamp", "price": 129, "status": "in transit"},
}


def look_up(order):
    """Get an order's item, price and status."""
    return ORDERS.get(order, "No such order.")


def refund(order):
    """Refund an order, once the customer has asked for it."""
    if order in ORDERS:
        ORDERS[order]["status"] = "refunded"
    return look_up(order)


TOOLS = {"look_up": look_up, "refund": refund}
ORDER = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}

ticket = Scene(
    "ticket",
    system="This ticket is about order {instance}. If no number stands there, ask for it.",
    instance=r"[A-Z]\d{5}",
    keywords=["order", "refund", "parcel", "订单", "退款", "快递"],
    examples=["Where is my order?", "I want a refund for this order", "我的订单到哪了", "这个订单我要退款"],
    tools=[{"name": name, "description": tool.__doc__, "parameters": ORDER} for name, tool in TOOLS.items()],
)
catalogue = Scene(
    "catalogue",
    keywords=["price", "stock", "sell", "多少钱", "有货", "价格"],
    examples=["How much is the kettle?", "Do you sell fans, and are they in stock?", "水壶多少钱", "风扇有货吗"],
    knowledge=["Kettle (水壶): 159 yuan, in stock.", "Desk fan (风扇): 89 yuan, sold out until May."],
)


def run(call):
    try:
        result = TOOLS[call.function.name](**json.loads(call.function.arguments))
    except (KeyError, TypeError, ValueError):
        result = "No such tool, or wrong arguments."
    return {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}


def answer(turn):
    for _ in range(8):
        response = client.chat.completions.create(model=turn.model, **turn.chat())
        turn.record(response)
        reply = response.choices[0].message
        if not reply.tool_calls:
            return reply.content
        turn = turn.resume([run(call) for call in reply.tool_calls])
    return "Sorry, I could not finish that."


client = OpenAI()
prompt = "You are a shop's assistant. Answer briefly, in the customer's language."
with ContextManager("shop.db", system=prompt, scenes=[ticket, catalogue], model=os.getenv("MODEL", "gpt-4.1")) as cm:
    session = cm.session("customer-1")
    print("Ask about a product, or about order A12345 or B67890. 也可以说中文。")
    for line in filter(None, map(str.strip, sys.stdin)):
        turn = session.prepare(line)
        print(f"[{turn.instance or turn.scene}] {answer(turn)}")

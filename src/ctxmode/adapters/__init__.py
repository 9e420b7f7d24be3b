"""Adapters for agent frameworks: ``langchain``, ``openai_agents`` and ``pydantic_ai``, each with its own extra.

They change what the model is sent, never the framework's own history, and hold no context logic.
"""

"""ctxmode decides what an LLM sees on each turn of a long conversation."""

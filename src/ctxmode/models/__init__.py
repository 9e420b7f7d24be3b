"""What a model can add: summaries, second opinions and embeddings. Nothing here is needed for a turn."""

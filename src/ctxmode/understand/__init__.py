"""What a conversation means, worked out from plain text with no model call and no I/O."""

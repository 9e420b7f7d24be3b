"""What applications call: thin, blocking methods that check input, run one step of the core and commit it."""

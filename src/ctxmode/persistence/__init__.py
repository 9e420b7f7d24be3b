"""Between the core and a store: keys, encoding, snapshots, the cache of sessions, and commits that retry."""

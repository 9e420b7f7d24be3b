"""One Redis Cluster client for a whole process.

It finds a failed node's successor by itself, and serves the other nodes meanwhile. A new client cannot even start
while the first primary is silent, so a fault must not cost us this one.
"""

import os
import threading
import time
from typing import Any
from urllib.parse import urlsplit

from redis import ConnectionPool, exceptions
from redis.cluster import ClusterNode, RedisCluster

from ctxmode.stores.address import Address

_call = threading.local()


def ask_no_node_after(moment: float) -> None:
    """Bound this thread's next call. In search of the cluster, the client would wait for each silent node in turn."""
    _call.deadline = moment


class _NodePool(ConnectionPool):
    def get_connection(self, *args: Any, **kwargs: Any) -> Any:
        if time.monotonic() > _call.deadline:
            raise exceptions.TimeoutError("the cluster did not answer in time")
        return super().get_connection(*args, **kwargs)


class _Client(RedisCluster):
    def close(self) -> None:
        """Our pool calls this after any fault, when other threads may be using the client."""


class Cluster:
    """The address may name several nodes, with commas between them. One that answers is enough."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._client: Any = None
        self._pid: int | None = None

    def client(self, scheme: str, options: dict[str, Any]) -> Any:
        if self._pid != os.getpid():
            first, *others = self._address.host.split(",")
            nodes = [(url.hostname, url.port or 6379) for url in (urlsplit(f"//{host}") for host in others)]
            if not all(host for host, _ in nodes):
                raise ValueError
            nodes += [(node.host, node.port) for node in self._client.get_nodes()] if self._client else []
            self._client = _Client.from_url(
                self._address.url(scheme, first),
                startup_nodes=[ClusterNode(*node) for node in nodes],  # type: ignore[no-untyped-call]
                require_full_coverage=False,
                connection_pool_class=_NodePool,
                **options,
            )
            self._pid = os.getpid()
        return self._client

    def start_over(self) -> None:
        """Have a new client ask the URL's nodes too, for when none of those that this one knows is left."""
        self._pid = None

    def close(self) -> None:
        if self._pid == os.getpid():
            self._client.disconnect_connection_pools()

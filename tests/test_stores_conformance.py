import pytest

pytest.register_assert_rewrite("ctxmode.stores.conformance")

from ctxmode.stores import open_store  # noqa: E402
from ctxmode.stores.conformance import StoreConformance  # noqa: E402


class TestMemory(StoreConformance):
    @pytest.fixture
    def connect(self):
        store = open_store(":memory:")
        return lambda: store


@pytest.mark.parametrize("store_url", ["sqlite", "redis", "cluster", "postgres"], indirect=True)
class TestShared(StoreConformance):
    @pytest.fixture
    def connect(self, store_url):
        return lambda: open_store(store_url)

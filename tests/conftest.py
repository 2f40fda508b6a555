import pytest
import rclpy
from harness import Client


@pytest.fixture(scope="session", autouse=True)
def ros():
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture(autouse=True)
def log_directory(tmp_path, monkeypatch):
    """The nodes' logs and incidents must not displace those of the user."""
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))


@pytest.fixture
def client(request):
    """Every test also shows that the node outlives it and exits cleanly."""
    client = Client(getattr(request, "param", None))
    yield client
    assert set(client.close()) <= {0}, client.logs()

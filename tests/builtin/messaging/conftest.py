import contextlib
import itertools
import uuid

import pytest

from tests.builtin.messaging.adapters import Adapter
from tests.builtin.messaging.certificates import make_certificates
from tests.builtin.messaging.message_queue.activemq import ActiveMQ
from tests.builtin.messaging.message_queue.rabbitmq import RabbitMQ


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def activemq(tmp_path_factory, certificates):
    broker = ActiveMQ(tmp_path_factory.mktemp("activemq"), certificates)
    yield broker
    broker.kill()


@pytest.fixture
def queue(activemq):
    """The settings for a new queue."""
    return {
        "host": "127.0.0.1",
        "port": activemq.port,
        "destination": f"/queue/open.{uuid.uuid4().hex}",
    }


@pytest.fixture(scope="session")
def rabbitmq(tmp_path_factory):
    with contextlib.closing(RabbitMQ(tmp_path_factory.mktemp("rabbitmq"))) as broker:
        broker.start()
        yield broker


@pytest.fixture
def kafka():
    from tests.builtin.messaging.kafka.mock_kafka import MockKafka

    with contextlib.closing(MockKafka()) as cluster:
        yield cluster


@pytest.fixture
def adapter(tmp_path):
    """`adapter()` makes an environment."""
    numbers = itertools.count()
    return lambda: Adapter(tmp_path / f"Site{next(numbers)}")

"""The source JMS, against Debian's ActiveMQ through its own client."""

import subprocess
import uuid
from pathlib import Path

import pytest

from admin_gui.builtin.jms.source import JmsSource
from admin_gui.sdk.metadata import typed_values
from tests.builtin.messaging.adapters import inserts, until
from tests.builtin.messaging.jms.client_jars import copy_client, copy_client_for_jakarta
from tests.builtin.messaging.message_queue.activemq import LIBRARIES, PASSWORD
from tests.fixtures import ending, start_admin

pytest.importorskip("jpype")

ACTIVEMQ_FACTORY = "org.apache.activemq.ActiveMQConnectionFactory"


@pytest.fixture
def site(adapter, activemq):
    made = adapter().to_notes()
    copy_client(made.folder / "lib")
    return made


@pytest.fixture
def settings(activemq):
    return {
        "provider": "activemq",
        "url": f"tcp://127.0.0.1:{activemq.jms_port}",
        "queue": f"open.{uuid.uuid4().hex}",
    }


def destination(settings):
    return f"/queue/{settings['queue']}"


def test_each_message_arrives_once_and_in_order_through_kills(site, settings, activemq):
    queue = destination(settings)
    with site.source("JMS", settings):
        for lot in range(3):
            activemq.put(queue, inserts(range(lot * 1500, (lot + 1) * 1500)))
            until(lambda lot=lot: len(site.numbers()) > lot * 1500)
            site.kill("In")
        activemq.kill()
        activemq.start()
        activemq.put(queue, inserts([4500]))
        until(lambda: activemq.depth(queue) == 0 and 4500 in site.numbers())
    assert site.numbers() == list(range(4501))


def test_what_the_journal_holds_is_dropped_when_it_comes_again(site, settings, activemq):
    queue = destination(settings)
    activemq.put(queue, [*inserts(range(5)), b"no event", *inserts([5])])
    # With its default, ActiveMQ's client would give these messages up at their second delivery.
    settings["url"] += "?jms.redeliveryPolicy.maximumRedeliveries=0"
    site.source("JMS", settings)
    for _ in range(2):
        assert f"{settings['queue']}, message ID:" in site.run(status=1)
    assert site.numbers() == list(range(5))
    assert "came again that the journal already holds" in site.log()
    assert activemq.depth(queue) >= 2


def test_a_client_for_jakarta_is_set_up_from_the_table(adapter, settings, activemq):
    site = adapter().to_notes()
    copy_client_for_jakarta(site.folder / "lib")
    rows = [
        {"name": "brokerURL", "value": settings["url"]},
        {"name": "userName", "value": "operator"},
        {"name": "password", "secret": PASSWORD},
        {"name": "closeTimeout", "value": "9000"},
        {"name": "watchTopicAdvisories", "value": "false"},
    ]
    other = {"provider": "other", "factory": ACTIVEMQ_FACTORY, "queue": settings["queue"]}
    activemq.jms("text", destination(settings), '{"op":"insert","file":"F","data":{"ISN":"ü😀"}}\n')
    site.source("JMS", other | {"settings": rows}).run()
    assert site.numbers() == ["ü😀"]
    assert activemq.depth(destination(settings)) == 0
    assert "pa:ss" not in site.log() + (site.folder / "context.xml").read_text()


def test_a_check_takes_no_message(site, settings, activemq):
    activemq.put(destination(settings), inserts(range(3)))
    result = site.source("JMS", settings).check("In")
    assert result["state"] == "Active"
    with activemq.client() as (connection, frames):
        connection.subscribe(destination(settings), "all")
        first = frames.get(timeout=60)
    assert first.body == inserts([0])[0]
    assert "redelivered" not in first.headers


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"username": "operator", "password": "wrong one"}, "The login was refused"),
        ({"queue": "closed.one"}, "Cannot look into closed.one"),
        ({"settings": [{"name": "clientId2", "value": "x"}]}, "Did you mean ClientID?"),
        ({"settings": [{"name": "closeTimeout", "value": "soon"}]}, "takes a whole number"),
        ({"provider": "other", "factory": "java.util.Date"}, "does not implement Connection"),
        ({"provider": "other", "factory": "no.Such"}, "has the class no.Such. Put the provider's"),
    ],
)
def test_a_check_says_what_to_mend(site, settings, changes, words):
    assert words in site.source("JMS", settings | changes).check("In")["reason"]


def test_a_missing_jar_is_named_by_its_class(site, settings):
    (site.folder / "lib" / "slf4j-api.jar").unlink()
    assert "The class org.slf4j." in site.source("JMS", settings).check("In")["reason"]


def test_the_fields_for_ibm_mq_reach_its_factory(site, tmp_path):
    """IBM's client is not at hand. Its stand-in connects to nothing."""
    source = Path(__file__).with_name("MQConnectionFactory.java")
    classes = tmp_path / "classes"
    subprocess.run(["javac", "-cp", f"{LIBRARIES}/*", "-d", classes, source], check=True)
    subprocess.run(["jar", "cf", site.folder / "lib/mq.jar", "-C", classes, "."], check=True)
    fields = {"host": "127.0.0.1", "port": 9, "channel": "C", "queue": "Q", "cipherSuite": "*ANY"}
    rows = [{"name": "sslFipsRequired", "value": "true"}]
    reason = site.source("JMS", fields | {"settings": rows}).check("In")["reason"]
    assert reason == (
        "Cannot connect: given {SSLCipherSuite=*ANY, SSLFipsRequired=true, channel=C, "
        "hostName=127.0.0.1, port=9, transportType=1}."
    )


def test_in_a_protected_environment_a_new_jar_waits_to_be_accepted(site, settings):
    site.source("JMS", settings)
    context = site.folder / "context.xml"
    context.write_text(context.read_text().replace("<Context ", '<Context protected="true" ', 1))
    assert "library folder waits to be accepted" in site.check("In")["reason"]
    assert ending(start_admin("accept", site.folder, "--yes"))[0] == 0
    assert site.check("In")["state"] == "Active"


def faults(**stored):
    """Applies the rule alone. Nothing is connected to."""
    source = JmsSource()
    stored = {"queue": "Q", "username": "u", "password": "secret", **stored}
    source.setParameter("In", typed_values(source.getMetadata(), stored, Path()))
    return [message for _, message in source.broken_rules(source.parameters)]


def other_provider(url):
    return {"provider": "other", "factory": "F", "settings": [{"name": "url", "value": url}]}


@pytest.mark.parametrize(
    "stored",
    [
        {"host": "far", "channel": "C"},
        {"provider": "activemq", "url": "tcp://far:1"},
        {"provider": "activemq", "url": "failover:(ssl://near:1,nio://far:1)?randomize=false"},
        {"provider": "activemq", "url": "tcp://far:1?jms.password=secret", "password": ""},
        other_provider("amqp://far:1"),
    ],
)
def test_a_password_goes_elsewhere_without_tls_only_if_allowed(stored):
    (message,) = faults(**stored)
    assert message.startswith("Secrets would travel to far unencrypted")
    assert faults(**stored, allowPlain="true") == []


@pytest.mark.parametrize(
    "stored",
    [
        {"host": "far", "channel": "C", "cipherSuite": "*TLS12ORHIGHER"},
        {"host": "far", "channel": "C", "password": ""},
        {"provider": "activemq", "url": "ssl://far:1"},
        {"provider": "activemq", "url": "tcp://[::1]:1"},
        other_provider("tcp://far:1?sslEnabled=true"),
        other_provider("(tcp://far:1,tcp://farther:1)?sslEnabled=true"),
    ],
)
def test_a_password_that_stays_hidden_needs_no_leave(stored):
    assert faults(**stored) == []

"""What Web Service sends, what it makes of each answer, and what Test says."""

import contextlib
import socket
import ssl
import threading
from decimal import Decimal
from types import SimpleNamespace

import pytest

from admin_gui.builtin.web_service import delivery
from admin_gui.builtin.web_service.target import WebService
from admin_gui.sdk import AdminError, LoginRefused, Permanent
from admin_gui.sdk.testing import Harness, TargetConformance, sample_events
from tests.builtin.messaging.adapters import insert
from tests.builtin.messaging.certificates import KEY_PASSWORD, make_certificates
from tests.builtin.web_service.web_receiver import HANG_UP, Receiver


@pytest.fixture
def receiver():
    with contextlib.closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def web(receiver, tmp_path):
    def web(checking=False, **settings):
        return Harness(WebService, {"url": receiver.url, **settings}, tmp_path, checking=checking)

    return web


@pytest.fixture
def sleeps(monkeypatch):
    """The pauses of a delivery, which take no time."""
    sleeps = []
    monkeypatch.setattr(
        delivery, "time", SimpleNamespace(sleep=sleeps.append, monotonic=lambda: sum(sleeps))
    )
    return sleeps


def send(harness, events=None):
    with harness:
        harness.feed(events or [insert(1)])


def failure(harness):
    with pytest.raises(AdminError) as caught:
        send(harness)
    return caught.value


class TestWebService(TargetConformance):
    target_class = WebService

    @pytest.fixture
    def parameters(self, receiver):
        self.receiver = receiver
        return {"url": receiver.url, "token": "open-sesame"}

    def read_back(self, harness):
        return [event["data"] for event in self.receiver.events() if "data" in event]


def test_a_batch_is_a_json_list_of_our_events_with_the_token_and_headers(web, receiver):
    headers = [{"name": "X-Tenant", "value": "hr"}, {"name": "X-Key", "secret": "hush"}]
    send(web(token="open-sesame\n", headers=headers), sample_events())
    [post] = receiver.posts()
    assert post.events == [
        each | {"key": ["ISN"]} if "data" in each else each for each in sample_events()
    ]
    found = [post.headers[name] for name in ("Authorization", "Content-Type", "X-Tenant", "X-Key")]
    assert found == ["Bearer open-sesame", "application/json", "hr", "hush"]


def test_a_user_name_and_password_are_sent_as_basic_authentication(web, receiver):
    send(web(username="Aladdin", password="open sesame"))
    assert receiver.posts()[0].headers["Authorization"] == "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="


def test_numbers_stay_exact(web, receiver):
    send(web(), [event := insert(2**70 + 1, X=Decimal("1234567890123456789.0123456789"))])
    assert receiver.events()[0]["data"] == event["data"]


def test_only_a_transaction_that_fits_no_request_is_split(web, receiver):
    events = []
    for tx, count in enumerate([3, 3, 3, 3, 3, 50, 3]):
        events += [
            *({**insert(tx), "tx": str(tx)} for _ in range(count)),
            {"op": "commit", "tx": str(tx)},
        ]
    send(web(requestSize=1), events)
    assert receiver.numbers() == [each["data"]["ISN"] for each in events if "data" in each]
    assert max(len(post.body) for post in receiver.posts()) <= 1000
    assert {
        post.events[-1]["tx"] for post in receiver.posts() if post.events[-1]["op"] != "commit"
    } == {"5"}


@pytest.mark.parametrize("answer", [408, 429, 500, 502, 503, 504, HANG_UP])
def test_what_is_passing_is_sent_again_under_the_same_key(web, receiver, sleeps, answer):
    receiver.script = [answer, answer]
    send(web())
    assert len(receiver.posts()) == 3
    assert len({(post.key, post.body) for post in receiver.posts()}) == 1


def test_a_failure_that_lasts_is_left_to_the_adapter_s_retries(web, receiver, sleeps):
    receiver.script = [503] * 9
    error = failure(web())
    assert "503 Service Unavailable" in str(error)
    assert not isinstance(error, Permanent)


@pytest.mark.parametrize("status", [400, 401, 403, 404, 409, 413, 422, 501])
def test_what_is_not_passing_is_sent_once_and_shown_without_the_token(web, receiver, status):
    receiver.script = [(status, {}, b"no ISN\n\x1b" + b"." * 285 + b"open-sesame" + b"x" * 200_000)]
    error = failure(web(token="open-sesame", url=f"{receiver.url}?key=hush"))
    assert isinstance(error, LoginRefused if status == 401 else Permanent)
    assert (
        f"/in answered {status}" in str(error)
        and "no ISN ..." in str(error)
        and "***" in str(error)
    )
    assert str(error).isprintable() and len(str(error)) < 500 and len(receiver.posts()) == 1


def test_a_conflict_with_an_earlier_try_is_waited_out(web, receiver, sleeps):
    receiver.script = [HANG_UP, 409]
    send(web())
    assert (len(receiver.posts()), receiver.numbers()) == (3, [1])


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "120"}, 120),
        (
            {
                "Retry-After": "Wed, 21 Oct 2015 07:29:30 GMT",
                "Date": "Wed, 21 Oct 2015 07:28:00 GMT",
            },
            90,
        ),
        ({"Retry-After": "Wed, 21 Oct 2015 07:29:30 GMT"}, 0.2),
        ({"Retry-After": "soon"}, 0.2),
    ],
)
def test_retry_after_is_honoured_with_a_sign_of_life_every_second(
    web, receiver, sleeps, headers, seconds
):
    receiver.script = [(429, headers, b"")]
    beats = []
    with web() as harness:
        harness.target.still_working = lambda: beats.append(sum(sleeps))
        harness.feed([insert(1)])
    assert seconds <= sum(sleeps) <= seconds + 0.06
    assert len(beats) >= len(sleeps) and max(sleeps) < 1


def test_a_request_with_no_answer_is_sent_again(web, receiver):
    second = threading.Event()
    receiver.answer = lambda seen: (
        second.set() if len(receiver.posts()) > 1 else second.wait(60) and None
    )
    send(web(timeout="0.5"))
    assert len(receiver.posts()) >= 2 and receiver.numbers() == [1]


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_no_redirect_is_followed(web, receiver, status):
    with contextlib.closing(Receiver()) as elsewhere:
        receiver.script = [
            receiver.looks.setdefault("HEAD", (status, {"Location": elsewhere.url}, b""))
        ]
        errors = [
            failure(web(token="open-sesame", checking=checking)) for checking in (False, True)
        ]
    assert isinstance(errors[0], Permanent)
    assert all(elsewhere.url in str(error) for error in errors)
    assert elsewhere.seen == []


@pytest.mark.parametrize("looks", [{}, {"HEAD": 200}, {"HEAD": 501}, {"HEAD": 404, "OPTIONS": 204}])
def test_a_check_passes_without_posting(web, receiver, looks):
    receiver.looks = looks
    with web(checking=True):
        assert {seen.method for seen in receiver.seen} == {"HEAD", *looks}


@pytest.mark.parametrize(
    ("status", "words"), [(401, "Check the Token"), (404, "Check the URL"), (503, "Unavailable")]
)
def test_a_check_explains_a_refusal(web, receiver, status, words):
    receiver.looks = {"HEAD": status, "OPTIONS": status}
    assert words in str(failure(web(checking=True)))


def test_a_check_explains_a_service_that_is_down(web):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        error = failure(web(checking=True, url=f"http://127.0.0.1:{closed.getsockname()[1]}"))
    assert "that the service is running" in str(error)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"url": "no address"}, "URL (url): Must be"),
        ({"token": "a\r\nX-More: b"}, "Token (token): It holds a line break"),
        ({"headers": [{"name": "X", "value": "a\nb"}]}, "Row 1 holds a line break"),
        ({"headers": [{"name": "X: y", "value": "a"}]}, "Row 1, Name"),
        ({"headers": [{"name": "idempotency-key", "value": "a"}]}, "up to the target itself"),
        ({"token": "a", "username": "b"}, "Set only one"),
        ({"caFile": "none.pem"}, "(caFile)"),
    ],
)
def test_a_wrong_setting_is_named_before_anything_is_sent(web, receiver, settings, words):
    assert words in str(failure(web(**settings)))
    assert receiver.seen == []


def test_a_login_in_the_url_is_refused(web, receiver):
    assert "holds a login" in str(failure(web(url=receiver.url.replace("//", "//me:hush@"))))


def test_secrets_go_to_another_machine_without_tls_only_on_request(web, receiver, monkeypatch):
    monkeypatch.setattr(
        "admin_gui.builtin.connections.plain_login.is_this_machine", lambda host: False
    )
    monkeypatch.setenv("no_proxy", "*")
    assert "unencrypted" in str(failure(web(token="open-sesame")))
    assert receiver.seen == []
    send(web(token="open-sesame", allowPlain=True))
    assert receiver.numbers() == [1]


def test_tls_is_verified_both_ways(web, tmp_path):
    tls = ssl.create_default_context(
        ssl.Purpose.CLIENT_AUTH, cafile=make_certificates(tmp_path) / "ca.pem"
    )
    tls.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key", KEY_PASSWORD)
    tls.verify_mode = ssl.CERT_REQUIRED
    client = {
        "caFile": "ca.pem",
        "certificateFile": "client.pem",
        "keyFile": "client.key",
        "keyPassword": KEY_PASSWORD,
    }
    with contextlib.closing(Receiver(tls)) as secure:
        assert "name the server's CA" in str(failure(web(url=secure.url, checking=True)))
        assert "host name" in str(
            failure(web(url=secure.url.replace("localhost", "127.0.0.1"), **client))
        )
        assert "ask for a client certificate" in str(failure(web(url=secure.url, caFile="ca.pem")))
        send(web(url=secure.url, **client))
    assert secure.numbers() == [1]

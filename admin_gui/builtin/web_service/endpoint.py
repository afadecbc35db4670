"""The connection to a web service: its address, headers and TLS, and one exchange at a time."""

from __future__ import annotations

import base64
import contextlib
import re
import ssl
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, NamedTuple

import httpx

from admin_gui.builtin.connections import plain_login
from admin_gui.builtin.connections.tls import certificate_failure, tls_context
from admin_gui.sdk import AdminError, Step
from admin_gui.sdk.credentials import credentials_in, is_secret_name

if TYPE_CHECKING:
    from admin_gui.sdk.component import Component

#: Of an answer's body. The rest is never read.
MAX_ANSWER_BYTES = 65_536
#: Test makes two requests, and a start one, within the environment's time limit.
LOOK_SECONDS = 6.0

_OURS = ("idempotency-key", "content-length", "transfer-encoding", "content-encoding")
_ADVICE = {
    401: "Check the Token, or the User name and Password.",
    403: "Check the Token, and that it may post there.",
    404: "Check the URL.",
    405: "Check the URL: it must take a POST.",
    407: "Check the proxy's login.",
}


class Answer(NamedTuple):
    status: int
    headers: httpx.Headers
    #: In the operator's words, with no secret.
    summary: str

    @property
    def blames_the_settings(self) -> bool:
        return self.status in _ADVICE or 300 <= self.status < 400


class Endpoint:
    def __init__(self, owner: Component) -> None:
        parameters = owner.parameters
        self._url = url = _url(parameters["url"])
        #: Without the query, which may hold a key.
        self.where = str(url.copy_with(query=None, fragment=None))
        self.timeout = float(parameters["timeout"])
        headers, declared_secrets = _headers(parameters)
        self._secrets = sorted(
            [*declared_secrets, *_undeclared_secrets(parameters)], key=len, reverse=True
        )
        if self._secrets and url.scheme == "http":
            plain_login.guard_plain_login(
                owner, [url.host], "Use an https:// URL", is_new_rule=not declared_secrets
            )
        self._client = httpx.Client(
            headers=headers,
            verify=tls_context({**parameters, "tlsVerify": True}),
            follow_redirects=False,
            trust_env=not plain_login.is_this_machine(url.host),  # a proxy's loopback is not ours
        )

    def exchange(
        self, method: str, timeout: float, body: bytes | None = None, key: str = ""
    ) -> Answer:
        """Raises `AdminError` if there is no answer."""
        headers = {"Idempotency-Key": key} if key else {}
        try:
            with self._client.stream(
                method, self._url, content=body, headers=headers, timeout=timeout
            ) as response:
                content = b""
                # The status is the answer, even if the rest of it is lost.
                with contextlib.suppress(httpx.TransportError):
                    for piece in response.iter_raw():
                        if len(content := content + piece) > MAX_ANSWER_BYTES:
                            break
                return Answer(
                    response.status_code, response.headers, self._summary(response, content)
                )
        except httpx.TimeoutException:
            raise self.silence(timeout) from None
        except httpx.RequestError as error:
            if failure := certificate_failure(error, self.where, "Trusted certificates"):
                raise failure from None
            cause = self._quoted(str(error) or type(error).__name__).rstrip(".")
            advice = _advice(error)
            # Under TLS 1.3 a refusal comes after the handshake, and may be lost as the connection is cut.
            if self._url.scheme == "https" and not isinstance(error, httpx.ConnectError):
                advice += " Does it ask for a client certificate?"
            raise AdminError(f"No answer from {self.where}: {cause}. {advice}") from None

    def silence(self, seconds: float) -> AdminError:
        return AdminError(
            f"No answer from {self.where} within {seconds:g} s. Check the service and the way to it."
        )

    def _summary(self, response: httpx.Response, content: bytes) -> str:
        status = response.status_code
        summary = f"{self.where} answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
        if response.is_success:
            return f"{summary}."
        if place := response.is_redirect and response.headers.get("Location", "").partition("?")[0]:
            return f'{summary}, to "{self._quoted(place)}". No redirect is followed: put the final address in the URL.'
        said = self._quoted(content.decode(errors="replace"))
        advice = (
            "Lower Largest request (requestSize)." if status == 413 else _ADVICE.get(status, "")
        )
        return (f'{summary}: "{said}". {advice}' if said else f"{summary}. {advice}").strip()

    def _quoted(self, text: str) -> str:
        """The service's words on one short line. It may echo a secret, and half of one would escape the log's mask."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return "".join(filter(str.isprintable, " ".join(text.split())[:300]))

    def look(self, method: str) -> Answer:
        return self.exchange(method, min(self.timeout, LOOK_SECONDS))

    def steps(self) -> Iterator[Step]:
        """Only with methods that change nothing. A service that knows neither has still been reached."""
        reaching = (
            "Connect and verify the certificate" if self._url.scheme == "https" else "Connect"
        )
        try:
            answer = self.look("HEAD")
            if (
                answer.status == HTTPStatus.NOT_FOUND
            ):  # as some frameworks answer for a path that takes only POST
                answer = self.look("OPTIONS")
        except AdminError as error:
            yield Step(reaching, False, str(error))
            return
        yield Step(reaching, True)
        if answer.status not in (405, 501) and (answer.blames_the_settings or answer.status >= 500):
            yield Step("Ask the service", False, answer.summary)
        else:
            yield Step(
                "Ask the service",
                True,
                "Nothing was posted, so the service may yet refuse the login or events.",
            )

    def close(self) -> None:
        self._client.close()


def _url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
        is_valid = (
            url.scheme in ("http", "https")
            and url.host
            and "%" not in url.host
            and (url.port or 0) < 2**16
        )
    except (httpx.InvalidURL, ValueError):
        is_valid = False
    if not is_valid:
        raise AdminError("URL (url) must be an address such as https://example.com/changes.")
    if url.userinfo:
        raise AdminError(
            "URL (url) holds a login. Put it in User name and Password, where it is kept secret."
        )
    return url


def _undeclared_secrets(parameters: Mapping[str, Any]) -> list[str]:
    """Returns the secrets that only their names give away: in the URL's query, and among the headers' plain values."""
    url = parameters["url"]
    secrets = [url[each.start : each.end] for each in credentials_in(url)]
    for row in parameters["headers"]:
        if is_secret_name(row["name"]):
            secrets.append((row["value"] or "").strip())
    return list(filter(None, secrets))


def _headers(parameters: Mapping[str, Any]) -> tuple[httpx.Headers, list[str]]:
    """The headers of every request, and the secrets in them."""
    given, secrets = [], []
    for number, row in enumerate(parameters["headers"], 1):
        where = f"Headers (headers), row {number}"
        if row["name"].lower() in _OURS:
            raise AdminError(f"{where}: {row['name']} is up to the target itself. Remove the row.")
        if row["value"] and row["secret"]:
            raise AdminError(f"{where} has both a value and a secret value. Clear one.")
        given.append((row["name"], _value(row["secret"] or row["value"], where)))
        secrets.append((row["secret"] or "").strip())
    if token := _value(parameters["token"], "Token (token)"):
        given.append(("Authorization", f"Bearer {token}"))
    login = ""
    if parameters["username"]:
        login = base64.b64encode(
            f"{parameters['username']}:{parameters['password'] or ''}".encode()
        ).decode()
        given.append(("Authorization", f"Basic {login}"))
        secrets.append(parameters["password"])
    if sum(name.lower() == "authorization" for name, _ in given) > 1:
        raise AdminError("Set only one of Token, User name and an Authorization header.")
    headers = httpx.Headers(
        {"Content-Type": "application/json", "Accept-Encoding": "identity"}, encoding="utf-8"
    )
    headers.update(httpx.Headers(given, encoding="utf-8"))
    return headers, list(filter(None, [*secrets, token, login]))


def _value(text: str | None, where: str) -> str:
    text = (text or "").strip()
    if re.search(r"[\0-\x08\n-\x1f\x7f]", text):
        raise AdminError(f"{where} holds a line break or another control character. Remove it.")
    return text


def _advice(error: BaseException | None) -> str:
    while error:
        if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
            return "Check that the port speaks TLS, and whether it wants a Client certificate."
        error = error.__cause__ or error.__context__
    return "Check the URL, and that the service is running."

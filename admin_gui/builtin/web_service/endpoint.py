"""The connection to a web service, with one exchange at a time."""

from __future__ import annotations

import contextlib
import ssl
from collections.abc import Iterator
from http import HTTPStatus
from typing import TYPE_CHECKING, NamedTuple

import httpx

from admin_gui.builtin.connections import plain_login
from admin_gui.builtin.connections.tls import certificate_failure, tls_context
from admin_gui.builtin.web_service.addressing import (
    USE_HTTPS,
    checked_url,
    headers_and_secrets,
    undeclared_secrets,
)
from admin_gui.sdk import AdminError, Step

if TYPE_CHECKING:
    from admin_gui.sdk.component import Component

#: Of an answer's body. The rest is never read.
MAX_ANSWER_BYTES = 65_536
#: Test makes two requests, and a start one, within the environment's time limit.
LOOK_SECONDS = 6.0

#: How a service answers a method that it does not take.
_OTHER_METHOD = (HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
#: By the statuses for which the settings are to blame.
_ADVICE = {
    401: "Check the Token, or the User name and Password.",
    403: "Check the Token, and that it may post there.",
    404: "Check the URL.",
    405: "Check the URL: it must take a POST.",
    407: "Check the proxy's login.",
}


class WebAnswer(NamedTuple):
    """What the service has answered."""

    status: int
    headers: httpx.Headers
    #: In the operator's words, with no secret.
    summary: str

    @property
    def blames_the_settings(self) -> bool:
        """Tells whether the URL or the login is at fault, and not the events."""
        return self.status in _ADVICE or 300 <= self.status < 400


class Endpoint:
    """The web service of one target."""

    def __init__(self, owner: Component) -> None:
        parameters = owner.parameters
        url = checked_url(parameters["url"])
        self._url = url
        #: Without the query, which may hold a key.
        self.where = str(url.copy_with(query=None, fragment=None))
        self.timeout = float(parameters["timeout"])
        headers, declared_secrets = headers_and_secrets(parameters)
        self._secrets = declared_secrets + undeclared_secrets(parameters)
        self._secrets.sort(key=len, reverse=True)  # one may be part of another
        if self._secrets and url.scheme == "http":
            plain_login.guard_plain_login(
                owner, [url.host], USE_HTTPS, is_new_rule=not declared_secrets
            )
        self._client = httpx.Client(
            headers=headers,
            verify=tls_context({**parameters, "tlsVerify": True}),
            follow_redirects=False,
            trust_env=not plain_login.is_this_machine(url.host),  # a proxy's loopback is not ours
        )

    def exchange(
        self, method: str, timeout: float, body: bytes | None = None, key: str = ""
    ) -> WebAnswer:
        """Makes one request. Raises `AdminError` if there is no answer."""
        headers = {"Idempotency-Key": key} if key else {}
        try:
            with self._client.stream(
                method, self._url, content=body, headers=headers, timeout=timeout
            ) as response:
                summary = self._summary(response, _start_of_body(response))
                return WebAnswer(response.status_code, response.headers, summary)
        except httpx.TimeoutException:
            raise self.silence(timeout) from None
        except httpx.RequestError as error:
            raise self._failure(error) from None

    def _failure(self, error: httpx.RequestError) -> AdminError:
        failure = certificate_failure(error, self.where, "Trusted certificates")
        if failure:
            return failure
        cause = self._quoted(str(error) or type(error).__name__).rstrip(".")
        advice = _advice(error)
        # Under TLS 1.3 a refusal comes after the handshake, and may be lost with the connection.
        if self._url.scheme == "https" and not isinstance(error, httpx.ConnectError):
            advice += " Does it ask for a client certificate?"
        return AdminError(f"No answer from {self.where}: {cause}. {advice}")

    def silence(self, seconds: float) -> AdminError:
        """Returns the error for a service that has not answered in so many seconds."""
        return AdminError(
            f"No answer from {self.where} within {seconds:g} s. Check the service and "
            "the way to it."
        )

    def _summary(self, response: httpx.Response, content: bytes) -> str:
        status = response.status_code
        summary = f"{self.where} answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
        if response.is_success:
            return f"{summary}."
        location, _, _ = response.headers.get("Location", "").partition("?")
        if response.is_redirect and location:
            return (
                f'{summary}, to "{self._quoted(location)}". '
                "No redirect is followed: put the final address in the URL."
            )
        said = self._quoted(content.decode(errors="replace"))
        if said:
            summary += f': "{said}"'
        advice = _ADVICE.get(status, "")
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            advice = "Lower Largest request (requestSize)."
        return f"{summary}. {advice}".strip()

    def _quoted(self, text: str) -> str:
        """Returns the service's words on one short line."""
        # It may echo a secret, and half of one would escape the log's mask.
        for secret in self._secrets:
            text = text.replace(secret, "***")
        line = " ".join(text.split())[:300]
        return "".join(filter(str.isprintable, line))

    def look(self, method: str) -> WebAnswer:
        """Makes a request with no body, under a short time limit."""
        return self.exchange(method, min(self.timeout, LOOK_SECONDS))

    def steps(self) -> Iterator[Step]:
        """Gives the steps of Test, using only methods that change nothing."""
        reaching = "Connect"
        if self._url.scheme == "https":
            reaching = "Connect and verify the certificate"
        try:
            answer = self.look("HEAD")
            # Some frameworks answer so for a path that takes only POST.
            if answer.status == HTTPStatus.NOT_FOUND:
                answer = self.look("OPTIONS")
        except AdminError as error:
            yield Step(reaching, False, str(error))
            return
        yield Step(reaching, True)
        has_failed = answer.blames_the_settings or answer.status >= 500
        if has_failed and answer.status not in _OTHER_METHOD:
            yield Step("Ask the service", False, answer.summary)
        else:
            remark = "Nothing was posted, so the service may yet refuse the login or events."
            yield Step("Ask the service", True, remark)

    def close(self) -> None:
        """Ends the connections that are kept open."""
        self._client.close()


def _advice(error: BaseException | None) -> str:
    while error:
        if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
            return "Check that the port speaks TLS, and whether it wants a Client certificate."
        error = error.__cause__ or error.__context__
    return "Check the URL, and that the service is running."


def _start_of_body(response: httpx.Response) -> bytes:
    content = b""
    # The status is the answer, even if the rest of it is lost.
    with contextlib.suppress(httpx.TransportError):
        for piece in response.iter_raw():
            content += piece
            if len(content) > MAX_ANSWER_BYTES:
                break
    return content

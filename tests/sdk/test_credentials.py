"""The one rule for what counts as a secret."""

import pytest

from admin_gui.packages.process.masking import masker
from admin_gui.sdk import credentials


@pytest.mark.parametrize(
    "name",
    """
    Authorization Proxy-Authorization X-Api-Key api_key apikey Cookie X-Auth-Token
    Ocp-Apim-Subscription-Key access_token sslpassword passwd PWD ssl_key_password client_secret
    sasl.oauthbearer.client.secret sasl.jaas.config ssl.key.pem X-Amz-Signature sig AccountKey
    passwordForDb
    """.split(),  # noqa: SIM905
)
def test_a_name_is_a_secrets(name):
    assert credentials.is_secret_name(name)
    assert credentials.may_hold_credentials(name)


@pytest.mark.parametrize(
    "name",
    """
    Content-Type Idempotency-Key key sslkey ssl.key.location sslmode passfile passwordFile author
    design bypass sasl.oauthbearer.token.endpoint.url max_tokens compression.type
    """.split(),  # noqa: SIM905
)
def test_a_name_is_no_secrets(name):
    assert not credentials.is_secret_name(name)


@pytest.mark.parametrize(
    "template",
    [
        "https://h/hook?access_token={}",
        "https://h/hook?a=1&key={}&b=2",
        "postgresql://h/d?sslmode=require&sslpassword={}",
        "postgresql://ann:{}@h1:5432,h2:5432/d",
        "mysql://h/d?passwd={}",
        "ann:{}@db",
        "ann:{}@tcp(db:3306)/shop",
        "jdbc:oracle:thin:ann/{}@db:1521/xe",
        "jdbc:sqlserver://db;user=ann;password={};encrypt=true",
        "Endpoint=sb://h/;SharedAccessKeyName=root;SharedAccessKey={}",
        "host=db password={} port=1",
        "-Xmx1g -Djavax.net.ssl.keyStorePassword={}",
        'Module required username="ann" password="{}";',
        "Accept: */*\nX-Api-Key: {}",
        "{{'Authorization': '{}'}}",
        "cannot reach 'https://h/?token={}'",
    ],
)
def test_what_is_moved_to_the_secrets_is_also_masked_in_a_log(template):
    text = template.format("correct-horse-battery")
    assert list(credentials.credential_values([text])) == ["correct-horse-battery"]
    assert masker([])(text) == template.format("********")


@pytest.mark.parametrize(
    "text",
    [
        "mailto:ann@example.com",
        "postgresql://h1:5432,h2:5432/d?user=ann@corp",
        "https://h/webhooks/employeeChangeNotifications/employee-changes-2026",
        "https://h/orders/0b0e8a52-7d1c-4c6e-9f3a-2d5b8c1e4f70",
        "https://h/?code=DE&auth=true",
        "https://h/?sslkey=client.key",
        '{"TOKEN": "a field of a record"}',
        "Invalid authorization: there is no such role",
    ],
)
def test_other_text_is_left_alone(text):
    assert credentials.credentials_in(text) == []


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("https://hooks.example.com/services/T0001/B0001/{}", "aB3dE6gH9jK2mN5pQ8sT1vW4"),
        ("https://chat.example.com/api/webhooks/123456789012345678/{}", "x-Y7kq2Lm9Zp4Rt8Vw1Bn_c"),
        ("https://flows.example.com/webhook/{}?wait=true", "0b0e8a52-7d1c-4c6e-9f3a-2d5b8c1e4f70"),
        ("https://hooks.example.com/hooks/catch/123456/{}/", "b7x2kq9"),
        ("https://example.com/trigger/changed/with/key/{}", "correct-horse-battery"),
        ("https://api.example.com/bot{}/sendMessage", "12345:" + "aB3" * 11),
        ("git+https://{}@example.com/shop.git", "ghp_" + "aB3" * 8),
    ],
)
def test_an_address_that_is_its_own_login_has_a_secret(template, secret):
    text = template.format(secret)
    assert list(credentials.credential_values([text])) == [secret]
    assert masker([])(f"{text} answered 500") == template.format("********") + " answered 500"


def test_sql_has_no_settings():
    assert credentials.credentials_in("DELETE FROM t WHERE token='a';", may_be_code=True) == []


def test_a_bearer_token_is_masked_without_its_scheme_too():
    assert masker(["Bearer abc.def"])("abc.def has expired") == "******** has expired"

import base64
import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.core.finding import Location
from diffproof.core.redaction import PLACEHOLDER, redact, redact_all
from diffproof.core.secrets import WINDOW, find_secrets
from support.fake_secrets import noise, private_key

HEX = noise(40, "0123456789abcdef")
JWT = f"eyJ{noise(30)}.eyJ{noise(50)}.{noise(43)}"
PASSWORD = "Tr0ub4dor" + "&3x"
LOGIN = base64.b64encode(f"ann:{PASSWORD}".encode()).decode()
KEY = private_key()
# The rule, the text around the secret, and the secret.
SECRETS = [
    ("aws-access-key", "id = {}", "AKIA" + noise(16, string.ascii_uppercase + "234567")),
    ("github-token", "token = '{}'", "ghp_" + noise(36)),
    ("github-token", "Use {}.", f"ghs_1_{JWT}"),
    ("github-token", "\x1b[31m{}", f"github_pat_{noise(22)}_{noise(59)}"),
    ("openai-key", '"a\\n{}"', "sk-proj-" + noise(120)),
    ("openai-key", "İİ {}", "sk-" + noise(48)),
    ("anthropic-key", "{}", "sk-ant-api03-" + noise(90)),
    ("google-key", "?key={}&a=1", "AIza" + noise(35)),
    ("slack-token", "{}", "xoxb-" + f"2841937465-{noise(24)}"),
    ("stripe-key", "{}", "sk_live_" + noise(24)),
    ("webhook-url", "https://hooks.slack.com/services/{}", f"T0AB/B0CD/{noise(24)}"),
    ("jwt", "Authorization: Bearer {}", JWT),
    ("bearer-token", "İ -H 'authorization: bearer {}'", noise(32)),
    ("base64-credentials", "Authorization: Basic {}", LOGIN),
    ("base64-credentials", '"auth": "{}"', LOGIN),
    ("url-credentials", "postgres://ann:{}@db.acme.io/shop", PASSWORD),
    ("url-credentials", "redis://:{}@cache.acme.io", noise(20)),
    ("assignment", 'password = "{}"', PASSWORD),
    ("assignment", "const dbPassword: string =\n  '{}';", PASSWORD),
    ("assignment", '"api_key = \\"{}\\""', HEX),
    ("assignment", "export DB_PASSWORD={}", PASSWORD),
    ("assignment", "Server=db;Password={};Pooling=true", PASSWORD),
    ("assignment", 'password\xa0= "{}"', PASSWORD),
    ("assignment", "<password>{}</password>", PASSWORD),
    ("assignment", 'f({{key:1}})({{apiKey:"{}"}})', HEX),
    ("assignment", "aws_secret_access_key = {}", noise(40)),
    ("assignment", 'config["SECRET_KEY"] = "{}"', noise(50)),
]
# The file, and the text around the secret.
PLACES = [
    ("a.py", 'SECRET_KEY = os.environ.get("SECRET_KEY", "@@")'),
    ("a.py", "key = config('API_KEY', default='@@')"),
    ("a.py", 'token = os.getenv("API_TOKEN") or "@@"'),
    ("a.js", 'const secret = process.env.JWT_SECRET || "@@";'),
    ("a.ts", "const s = process.env['JWT_SECRET'] ??\n  '@@'"),
    ("a.rs", 'env::var("API_TOKEN").unwrap_or_else(|_| "@@".into())'),
    ("a.rb", 'ENV.fetch("DB_PASSWORD") { "@@" }'),
    ("a.php", "define('DB_PASSWORD', '@@');"),
    ("a.go", 'var jwtKey = []byte("@@")'),
    ("a.go", 'r.Header.Set("X-Api-Key", "@@")'),
    ("a.yml", "DB_PASSWORD: ${DB_PASSWORD:-@@}"),
    ("a.sh", ': "${API_TOKEN:=@@}"'),
    ("a.properties", "db.password=${db.password:@@}"),
    ("a.yml", "- name: DB_PASSWORD\n  value: @@\n"),
    ("a.yml", '- name: API_TOKEN\r\n  value: "@@"\r\n'),
    ("a.yml", "password: >-\n  @@\n"),
    ("a.json", '{"name": "DB_PASSWORD", "value": "@@"}'),
    ("a.tf", 'variable "db_password" {\n  type    = string\n  default = "@@"\n}'),
    ("web.config", '<add key="ApiKey" value="@@"/>'),
    ("a.xml", '<string name="api_key">@@</string>'),
    ("a.xml", "<clientSecret>@@</clientSecret>"),
    ("a.plist", "<key>ApiKey</key>\n\t<string>@@</string>"),
    ("Dockerfile", "FROM a\nENV API_TOKEN @@\n"),
    ("redis.conf", "port 1\nrequirepass @@\n"),
    ("a.h", '#define WIFI_PASSWORD "@@"'),
    ("build.gradle", "storePassword '@@'"),
    ("A.java", 'ds.setPassword("@@");'),
    ("A.java", 'builder()\n  .apiKey("@@")'),
    ("A.java", 'DriverManager.getConnection(url, "app", "@@");'),
    ("a.py", 'get(url, auth=("admin","@@"))'),
    ("a.py", "smtp.login(user, '@@')"),
    ("a.go", 'r.SetBasicAuth("admin", "@@")'),
    ("a.js", "jwt.sign({ id, role }, '@@')"),
    ("a.sql", "CREATE USER app WITH PASSWORD '@@';"),
    ("a.sql", "create user 'app'@'%' identified by '@@';"),
    ("a.sh", "curl -s \\\n  -u admin:@@ https://acme.io"),
    ("a.sh", "mysql -u root -p@@ shop"),
    ("a.sh", "deploy --password @@ --force"),
    ("a.sh", "deploy --api-key '@@'"),
    ("a.sh", "docker login -u ann -p @@"),
    ("a.sh", "sshpass -p '@@' ssh -p 222222 host"),
    ("a.sh", "redis-cli -h cache -a @@ ping"),
    ("a.sh", 'echo "machine acme.io login ann password @@" > ~/.netrc'),
    (".netrc", "machine acme.io\n  password @@\n  login ann\n"),
    (".pgpass", "# a:b:c:d:e\r\ndb.acme.io:5432:*:app:@@\r\n"),
    ("config/master.key", "@@\n"),
]
ORDINARY = [
    'os.environ.get("SECRET_KEY", "")',
    'os.environ.get("PASSWORD_FILE", "/run/secrets/db1")',
    'fields = ("password", "password_confirmation", "secret", "X509Certificate")',
    'label = _("password", "Choose1 a new one")',
    "process.env.JWT_SECRET || defaults.secret2",
    "${DB_PASSWORD:-} ${DB_PASSWORD:?required1} ${API_TOKEN:-$OTHER} ${token:0:12}",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: db-login-2",
    "- name: DB_PASSWORD\n  value: $(FROM_VAULT)",
    "{ name: 'password', value: form.password2 }",
    f'<add key="CacheKey" value="{HEX}"/>',
    'ds.setPassword(password); getSecret("prod-db-2024"); getpass("Password1:")',
    'auth=("admin", password); login(user, "oauth2-device"); auth("a", "ann@acme.io")',
    "CREATE USER app WITH PASSWORD '%s'; -- a row is identified by 'customer_id'",
    "docker run -u 1000:1000 -p 3306:3306 mysql -p 13306:3306; mkdir -p build2/x86_64",
    'mysql -p shop_2024; mysql -p"$PASSWORD"; curl -u "$USER:$TOKEN"',
    "login --password-stdin --password PASSWORD --token --verbose2",
    "password Argon2idHasher\nThe password argon2id-hashed, and a token base64url.",
    f'{{"id": "{HEX[:12]}", "head": "{HEX}", "input_tokens": 1234567, "key": "{HEX}"}}',
    f'("{HEX}", 512),  # tokens',
    f'"integrity": "sha512-{noise(86)}=="',
    f'password = "$2b$12${noise(53)}"',
    'password = os.environ["DB_PASSWORD"]',
    "password = settings.password2",
    "acct.Password = repl.ReplaceAll(acct.Password, '')",
    "function sign(secret: Uint8Array, password: base64String) {}",
    "password: ${{ secrets.DB_PASSWORD }}",
    'password = "<your password>"',
    'PASSWORD_FIELD = "password"',
    '"password": "Enter your password"',
    'token = "punctuation.definition.string"',
    '"@inquirer/password": "^4.0.10-beta1"',
    "if password == 'expected1':",
    "postgres://user:${PASSWORD}@db/shop and https://host:8080/@ann",
    "Basic understanding of Bearer authentication/authorization",
    "task-" + noise(40),
    f'pem.replace("{KEY[:31]}", "")\nnew PKCS8EncodedKeySpec(der)\nend = "{KEY[-29:]}"',
]


@pytest.mark.parametrize(("name", "around", "secret"), SECRETS, ids=[row[0] for row in SECRETS])
def test_a_secret_is_found_once_and_only_it_is_redacted(name, around, secret):
    text = around.format(secret)
    [found] = find_secrets(text)
    assert found.name == name
    assert found.severity in ("critical", "high")
    assert redact(text) == around.format(PLACEHOLDER)


@pytest.mark.parametrize("length", [19, 32, 43])
@pytest.mark.parametrize(("path", "around"), PLACES, ids=range(len(PLACES)))
def test_a_secret_is_known_by_its_name_or_its_place(path, around, length):
    text = around.replace("@@", noise(length))
    assert [secret.severity for secret in find_secrets(text, path)] == ["high"]
    assert redact(text, path) == around.replace("@@", PLACEHOLDER)


@pytest.mark.parametrize("path", ["", "a.py"])
@pytest.mark.parametrize("text", ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_text_is_left_alone(text, path):
    assert find_secrets(text, path) == []
    assert redact(text, path) == text


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "amqp://guest:guest@localhost",
        "pwd='abc123'",
    ],
)
def test_a_made_up_value_is_redacted_but_not_reported(text):
    assert find_secrets(text) == []
    assert PLACEHOLDER in redact(text)


def test_a_weak_password_does_not_block():
    assert [s.severity for s in find_secrets("password: " + "hunter22", "a.yml")] == ["medium"]


@pytest.mark.parametrize(
    "text",
    [
        KEY,
        KEY.replace("\n", "\r\n"),
        json.dumps({"private_key": KEY}),
        json.dumps(json.dumps(KEY)),
        KEY.replace("\n", '\\n" +\n    "'),
        KEY.replace("\n", " "),
        "".join(f"{n} + {line}\n" for n, line in enumerate(KEY.split("\n"), 998)),
        KEY[:180],
        KEY[100:],
        KEY[:-30] + "\nreturn total\n",
    ],
    ids=range(10),
)
def test_no_line_of_a_private_key_is_left(text):
    shown = redact(text)
    assert [secret.name for secret in find_secrets(text)] == ["private-key"]
    assert not any(line[-8:] in shown or line[:8] in shown for line in KEY.split("\n")[1:-1])
    assert shown.count("\n") == text.count("\n")
    assert ("return total" in shown) == ("return total" in text)
    assert redact(shown) == shown


def test_redacted_json_is_still_json():
    text = json.dumps({"private_key": KEY, "code": f'password = "{PASSWORD}"\n'})
    assert json.loads(redact(text))["code"] == f'password = "{PLACEHOLDER}"\n'


def test_a_env_file_keeps_only_its_plain_settings():
    text = f"PORT=8000\nHOST=db\nexport DB_PASS='two words'\nSESSION={HEX}\n# OLD_KEY=abc\n"
    expected = "PORT=8000\nHOST=db\nexport DB_PASS=@\nSESSION=@\n# OLD_KEY=@\n"
    assert redact(text, "api/.env.local") == expected.replace("@", PLACEHOLDER)


def test_records_are_redacted_throughout():
    hidden = {PLACEHOLDER: [(Location(PLACEHOLDER, 1), None)]}
    assert redact_all({JWT: [(Location(JWT, 1), None)]}) == hidden


PIECES = [*KEY.split("\n"), *(row[2] for row in SECRETS), *"\n \"'=:@\\;.", "\\n", "://", "é"]
PIECES += ["password", "TOKEN=", "Bearer ", "Basic ", "a", "${", ":-", " value: ", "mysql -p", "("]


@given(st.lists(st.sampled_from(PIECES), max_size=12), st.sampled_from(["", ".env", "a.yml"]))
def test_redaction_keeps_the_lines_and_leaves_nothing_to_find(pieces, path):
    text = "".join(pieces)
    shown = redact(text, path)
    assert shown.count("\n") == text.count("\n")
    assert redact(shown, path) == shown
    assert find_secrets(shown, path) == []


UNITS = ["eyJ-", "token=", "key='", "://a:", "sk-", "a", KEY[:32], " "]
UNITS += ["${key:-", "key>", "auth(", " -pa", 'key" {', "key(", "jwt.sign({"]


@pytest.mark.parametrize("unit", UNITS)
def test_a_huge_repetitive_line_is_survived(unit):
    """Backtracking would take hours over this."""
    assert redact(unit * (200_000 // len(unit)) + f" {JWT}", ".env").endswith(PLACEHOLDER)


@pytest.mark.parametrize("spaces", [1, WINDOW - 6, WINDOW])
def test_a_secret_is_found_after_any_text(spaces):
    before = "\udc80İ é" + " " * spaces
    token = "ghp_" + "aB3dE5gH7jK9" * 3
    assert redact(before + token) == before + "[REDACTED]"

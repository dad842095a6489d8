package redact

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func parse(t rapid.TB, text string) (value any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestAPasswordInTextIsHidden(t *testing.T) {
	forms := []string{
		"postgres://app:PW@db:5432/shop", "redis://:PW@cache", "https://PW@git.example.com/a.git", "app:PW@tcp(db:3306)/shop",
		"amqp://a:PW@one,amqp://a:PW@two", "jdbc:postgresql://db/shop?user=app&password=PW&ssl=true", "https://example.com/?key=PW",
		"https://a.blob.example.com/b?sv=1&sig=PW", "Server=db;User Id=app;Password=PW;", "host=db password=PW user=app",
		"--db-password=PW", "--header=Authorization: Bearer PW", "-Xmx1g -Djavax.net.ssl.keyStorePassword=PW -Da=b", "--opts=token=PW",
		"run --token PW --port 80", "run \\\n  --api-key \\\n  PW", "curl -u app:PW example.com", "curl -H 'X-Api-Key: PW' example.com",
		"mysql -uroot -pPW shop", "redis-cli -h cache -a PW ping", "export AWS_SECRET_ACCESS_KEY=PW\nrun", "port 6379\nrequirepass PW\n",
		"db:\r\n  password: two PW\r\n", "db.pass = two PW", "password: |\n  PW\n  PW\nport: 1", "tokens:\n- PW\n- PW", "<password>PW</password>",
		`{"user": "a", "clientSecret": "a \" PW"}`, `{"name":"DB_PASSWORD","value":"PW"}`, "- name: DB_PASSWORD\n  value: PW", `["--token","PW"]`,
		`{"a":"{\"token\":\"PW\"}"}`, "-----BEGIN RSA PRIVATE KEY-----\nPW\n-----END RSA PRIVATE KEY-----",
	}
	mask := New()
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`zq[a-zA-Z0-9!#%*+^~]{0,12}qz`).Draw(t, "password")
		for _, form := range forms {
			if got := mask.Fresh().Text(strings.ReplaceAll(form, "PW", password)); strings.Contains(got, "zq") || strings.Contains(got, "qz") {
				t.Errorf("%q became %q", form, got)
			}
		}
	})
}

func TestValue(t *testing.T) {
	mask := New()
	for written, want := range map[string]string{
		`{name: DB_PASSWORD, value: a}`:                       `{name: DB_PASSWORD, value: (hidden)}`,
		`{name: ADMIN, value: Tr0ub4dor&3}`:                   `{name: ADMIN, value: (hidden)}`,
		`{name: DD, value: 0123456789abcdef0123456789abcdef}`: `{name: DD, value: (hidden)}`,
		`{auth: {pin: 1234, users: [a], secretName: b}}`:      `{auth: {pin: (hidden), users: [(hidden-2)], secretName: b}}`,
		`[--password, a, --port, "80", -u, "app:b"]`:          `[--password, (hidden), --port, "80", -u, (hidden-2)]`,
		`["postgres://app:p@s/s@db/shop?sslmode=require"]`:    `["postgres://app:(hidden)@db/shop?sslmode=require"]`,
		`["https://hooks.example.com/T01/x7Kp2mQ9vL4nR8tB"]`:  `["https://hooks.example.com/(hidden)"]`,
		`["use ghp_x7Kp2mQ9vL4nR8tBx7Kp2mQ9 here"]`:           `["use (hidden) here"]`,
	} {
		if diff := cmp.Diff(parse(t, want), mask.Fresh().Value(parse(t, written), false)); diff != "" {
			t.Errorf("%s: %s", written, diff)
		}
	}
}

func TestWhatIsNoCredentialStays(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("0a", 32)
	for _, written := range []string{
		`{name: LOG_LEVEL, value: debug}`, `{name: REGION, value: eu-west-1}`, `{name: JAVA_OPTS, value: "-Xmx512m -XX:+HeapDumpOnOutOfMemoryError"}`,
		`{name: TOKEN_FILE, value: /run/token}`, `{name: AUTH_ENABLED, value: "true"}`, `{name: URL, value: "postgres://app:$(PASSWORD)@db/shop"}`,
		`{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}`, `{secret: {secretName: tls, defaultMode: 420}}`,
		`{imagePullSecrets: [{name: registry}], automountServiceAccountToken: false, topologyKey: zone, key: team, value: shop}`,
		`["--header=Authorization: Bearer $(TOKEN)", --token-file, /run/token, --use-auth, --port=80]`,
		`["https://example.com:8443/select/0/prometheus?timeout=5s", "ssh://git@example.com/a.git", "proxy_pass http://web;"]`,
		fmt.Sprintf(`["app:v1%s", "example.com:5000/app:v1%[1]s", "oci://example.com:5000/app%[1]s"]`, digest),
	} {
		mask := New()
		if got := mask.Value(parse(t, written), false); mask.Hid() || !cmp.Equal(got, parse(t, written)) {
			t.Errorf("%s became %v", written, got)
		}
	}
}

func TestASentenceLosesOnlyWhatIsInItsAddresses(t *testing.T) {
	got := New().Addresses(`secret.yaml:5: token: parse "http://app:a b@proxy", Get "http://app:pw@example.com/?token=pw": refused`)
	if want := `secret.yaml:5: token: parse "http://app:(hidden-2)@proxy", Get "http://app:(hidden)@example.com/?token=(hidden)": refused`; got != want {
		t.Errorf("got %s", got)
	}
}

package drift

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/snug-k8s/snug/internal/model/redact"
)

func TestAChangeShowsWithoutItsCredentials(t *testing.T) {
	root := place{schema: parse[node](t, `{properties: {
	  env: {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}, tokens: {x-kubernetes-list-type: set}}}`)}
	for _, tc := range []struct{ live, next, want string }{
		{`env: [{name: DB_PASS, value: OLD}]`, `env: [{name: DB_PASS, value: NEW}]`, `~ env[DB_PASS].value: the values differ (hidden)`},
		{`env: []`, `env: [{name: DB_PASS, value: NEW}]`, `only in the file: {"name":"DB_PASS","value":"(hidden)"}`},
		{`env: [{name: LEVEL, value: info}]`, `env: [{name: LEVEL, value: debug}]`, `"info" in the cluster, "debug" in the file`},
		{`url: redis://:OLD@a`, `url: redis://:OLD@b`, `"redis://:(hidden)@a" in the cluster, "redis://:(hidden)@b" in the file`},
		{`args: [--token, OLD]`, `args: [--token, NEW]`, `["--token","(hidden)"] in the cluster, ["--token","(hidden-2)"] in the file`},
		{`conf: "port: 1\npassword: OLD\n"`, `conf: "port: 2\npassword: NEW\n"`, "+port: 2\n      +password: (hidden-2)"},
		{`credentials: {admin: OLD}`, `credentials: {admin: NEW}`, `~ credentials.admin: the values differ (hidden)`},
		{`tokens: [OLD]`, `tokens: [NEW]`, `+ tokens["(hidden)"]`},
		{`headers: [{key: X-Api-Key, value: OLD}]`, `headers: [{key: Accept, value: all}]`, `~ headers[0].value: the values differ (hidden)`},
		{`binaryData: {store: OLD}`, `binaryData: {store: NEW}`, `the values differ (hidden)`},
	} {
		r := Result{State: Differs, Changes: root.compare(parse[fields](t, tc.live), parse[fields](t, tc.next))}
		r.hide(&unstructured.Unstructured{}, redact.New())
		text := Text([]Result{r})
		if all := text + compact(r); !strings.Contains(text, tc.want) || strings.Contains(all, "OLD") || strings.Contains(all, "NEW") {
			t.Errorf("want %s, and no credential, in:\n%s", tc.want, all)
		}
	}
}

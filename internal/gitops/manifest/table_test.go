package manifest

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestMappings(t *testing.T) {
	inFolder(t, map[string]string{
		"deploy/mappings.yaml": `
sources:
- apiVersion: example.com/v1
  kind: Cache
  workloads: {names: ["cache-{name}-{n}"]}
  containers: [{name: redis, resources: ['spec."a.b"[role=main].resources']}]
values:
- {workload: web-*, container: app, file: values.yaml, resources: web.app.resources}
- {workload: web-*, container: proxy, file: values.yaml, resources: web.proxy}
- {workload: db, container: db, file: unread.yaml, resources: resources}
`,
		"deploy/values.yaml": "image:\n    tag: v1 # pinned\n",
		"deploy/cache.yaml":  "{apiVersion: example.com/v1, kind: Cache, metadata: {name: a}, spec: {a.b: [{role: main}]}}",
	})
	set, err := Read([]string{"deploy/values.yaml", "deploy/cache.yaml"}, nil, Options{Mappings: []string{"deploy/mappings.yaml"}})
	must(t, err)
	wantNote(t, set.Notes(), "")
	edits := set.Edit([]Change{
		{Target: target("Deployment", "web-a", "app"), Size: size(100, 0, 0, 0)},
		{Target: target("Deployment", "web-b", "app"), Size: size(200, 0, 0, 0)},
		{Target: target("Deployment", "web-b", "proxy"), Size: size(0, 32, 0, 0)},
		{Target: target("StatefulSet", "cache-a-0", "redis"), Size: size(50, 0, 0, 0)},
		{Target: target("StatefulSet", "db", "db"), Size: size(50, 0, 0, 0)},
	})
	wantNote(t, edits.Notes(), "unread.yaml, which was not read")
	must(t, edits.Write())
	for name, want := range map[string]string{
		"deploy/values.yaml": `image:
    tag: v1 # pinned
web:
    app:
        resources:
            requests:
                cpu: 200m
    proxy:
        requests:
            memory: 32Mi
`,
		"deploy/cache.yaml": "{apiVersion: example.com/v1, kind: Cache, metadata: {name: a}, spec: {a.b: [{role: main, resources: {requests: {cpu: 50m}}}]}}",
	} {
		if diff := cmp.Diff(want, contentOf(t, name)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestBadMappings(t *testing.T) {
	for text, words := range map[string]string{
		"source: []":                    `unknown field "source"`,
		"sources: [{kind: A}]":          "sources[0] (A) needs apiVersion",
		"values: [{workload: a}]":       "values[0] needs",
		"values: [{resources: 'a..b'}]": `"a..b" is not a path`,
		"values: [{resources: [a]}]":    "is not a path",
		"values: [{workload: '[', container: a, file: a, resources: a}]":                                "a pattern such as",
		"sources: [{apiVersion: v1, kind: A, workloads: {names: [a]}, containers: [{resources: [a]}]}]": "put {name}",
	} {
		_, err := parseTable([]byte(text), "")
		wantError(t, err, words)
	}
}

func TestResourcesField(t *testing.T) {
	fieldOf, err := ResourcesField()
	if err != nil {
		t.Fatal(err)
	}
	deployment, prometheus := workload.Ref{Group: "apps", Kind: "Deployment"}, workload.Ref{Group: "monitoring.coreos.com", Kind: "Prometheus"}
	for _, tc := range []struct {
		source    workload.Ref
		container workload.Container
		want      string
	}{
		{deployment, workload.Container{Name: "app"}, "spec.template.spec.containers[name=app].resources"},
		{deployment, workload.Container{Name: "proxy", Role: workload.Sidecar}, "spec.template.spec.initContainers[name=proxy].resources"},
		{prometheus, workload.Container{Name: "prometheus"}, "spec.resources"},
		{prometheus, workload.Container{Name: "thanos-sidecar"}, "spec.thanos.resources"},
		{workload.Ref{Group: "example.com", Kind: "Deployment"}, workload.Container{Name: "app"}, ""},
		{workload.Ref{}, workload.Container{Name: "app"}, ""},
	} {
		if got := fieldOf(tc.source, tc.container); got != tc.want {
			t.Errorf("%s of %s: %q, want %q", tc.container.Name, tc.source, got, tc.want)
		}
	}
}

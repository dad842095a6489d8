package drift

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	smdtyped "sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/snug-k8s/snug/test/sandbox"
)

const (
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {labels: {tier: web, team: a}, finalizers: [example.com/a, example.com/b]},
  spec: {replicas: 0, minReadySeconds: 5, selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {
    nodeSelector: {disk: ssd, zone: a}, initContainers: [{name: first, image: a}, {name: second, image: a}],
    containers: [{name: app, image: "app:1", args: [-a, -b], ports: [{containerPort: 80}, {containerPort: 80, protocol: UDP}],
      env: [{name: A, value: "1"}, {name: B, value: "2"}], readinessProbe: {httpGet: {port: 80}},
      resources: {requests: {cpu: 500m, memory: 1Gi}}}, {name: side, image: side}]}}}}`
	// injected shares a label and minReadySeconds with the manifest, and adds to its maps and lists.
	injected = `{apiVersion: apps/v1, kind: Deployment, metadata: {labels: {team: a, mesh: "on"}, finalizers: [example.com/mesh]},
  spec: {minReadySeconds: 5, template: {spec: {containers: [{name: proxy, image: proxy}, {name: app, env: [{name: MESH}], resources: {limits: {cpu: 1}}}]}}}}`
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func objectNamed(t *testing.T, name, text string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{Object: parse[fields](t, text)}
	o.SetName(name)
	o.SetNamespace("default")
	return o
}

func TestAForecastIsWhatTheServersApplyDoes(t *testing.T) {
	ctx := t.Context()
	server, err := sandbox.StartBare(ctx, t.TempDir(), func(http.ResponseWriter, *http.Request) {})
	must(t, err)
	defer func() { must(t, server.Stop()) }()
	c := NewCluster(server.Client, discovery.NewDiscoveryClientForConfigOrDie(server.Config).OpenAPIV3(), "default")
	c.kinds = map[schema.GroupVersionKind]kind{}
	k, err := c.kindOf(ctx, appsv1.SchemeGroupVersion.WithKind("Deployment"))
	must(t, err)

	for name, edits := range map[string][]string{
		"same":          nil,
		"value":         {"app:1", "app:2", "500m", "600m"},
		"atomic-list":   {"[-a, -b]", "[-b]"},
		"atomic-map":    {"disk: ssd, ", ""},
		"map-entries":   {"tier: web, team: a", "stage: test"},
		"shared-field":  {"minReadySeconds: 5, ", ""},
		"set":           {"example.com/a, ", "example.com/c, "},
		"item-added":    {"env: [", "env: [{name: Z}, "},
		"item-removed":  {", {name: side, image: side}", ""},
		"list-removed":  {`env: [{name: A, value: "1"}, {name: B, value: "2"}], `, ""},
		"defaulted-key": {"{containerPort: 80}, ", ""},
		"reordered":     {"first", "second", "second", "first"},
		"struct":        {"readinessProbe: {httpGet: {port: 80}}", "livenessProbe: {tcpSocket: {port: 80}}"},
		"shared-struct": {"resources: {requests: {cpu: 500m, memory: 1Gi}}", "tty: true"},
	} {
		for suffix, others := range map[string][]string{"": nil, "-injected": {injected}} {
			t.Run(name+suffix, func(t *testing.T) {
				apply := func(manager, text string) *unstructured.Unstructured {
					o := objectNamed(t, name+suffix, text)
					must(t, server.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), client.FieldOwner(manager), client.ForceOwnership))
					return o
				}
				live := apply("pipeline", deployment)
				for _, other := range others {
					live = apply("mesh", other)
				}
				edited := strings.NewReplacer(edits...).Replace(deployment)
				f := newForecast(live, objectNamed(t, name+suffix, edited), k.definition)
				// The dry run only puts the defaults back.
				must(t, c.api.Patch(ctx, f.next, client.MergeFrom(f.live)))
				if changes := f.root.compare(content(apply("pipeline", edited)).Object, content(f.next).Object); changes != nil {
					t.Errorf("from the apply to the forecast:\n%s", Text([]Result{{State: Differs, Changes: changes}}))
				}
			})
		}
	}
}

// If the library comes to merge these, it can replace merge.go.
func TestWhatTheLibraryCannotMerge(t *testing.T) {
	types := applyconfigurations.NewTypeConverter(scheme.Scheme)
	env := node{XListType: new("map"), XListMapKeys: []string{"name"}}
	const live = `[{name: A, value: "1"}, {name: B, value: "2"}]`
	for name, written := range map[string]string{
		"a wrong type":   `[{name: A, value: 1}, {name: B, value: "2"}]`,
		"a repeated key": `[{name: A, value: "1"}, {name: B, value: "2"}, {name: A, value: "3"}]`,
	} {
		before, err := types.ObjectToTyped(objectNamed(t, "a", deployment))
		must(t, err)
		after, err := types.ObjectToTyped(objectNamed(t, "a", strings.Replace(deployment, live, written, 1)), smdtyped.AllowDuplicates)
		if err == nil {
			after, err = before.Merge(after)
		}
		// It refuses the wrong type. With the repeated key it drops the whole list, and reports no error.
		if err == nil && strings.Contains(compact(after.AsValue().Unstructured()), `"env"`) {
			t.Errorf("the library now merges %s", name)
		}
		if diff := cmp.Diff(parse[[]any](t, written), mergeItems(parse[[]any](t, live), parse[[]any](t, written), owners{}, env)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

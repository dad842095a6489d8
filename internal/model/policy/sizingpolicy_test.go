package policy

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func ofCluster(t *testing.T, name, spec string) *SizingPolicy {
	return OfPolicy(parse[snugv1.ClusterSizingPolicy](t, fmt.Sprintf("{metadata: {name: %s}, spec: {%s}}", name, spec)))
}

func webIn(namespace string) *Subject {
	return &Subject{Ref: workload.RefTo(namespace, "apps/v1", "Deployment", "web"), Labels: labels.Set{"tier": "web"}, NamespaceLabels: labels.Set{"env": "prod"}}
}

func TestSelection(t *testing.T) {
	const yes, no, maybe = "yes", "no", "maybe"
	for _, tc := range []struct {
		spec   string
		change func(*Subject)
		want   string
	}{
		{"", nil, yes},
		{"", func(s *Subject) { s.Namespace = "kube-system" }, no},
		{"", func(s *Subject) { s.InStateNamespace = true }, no},
		{"", func(s *Subject) { s.Labels, s.NamespaceLabels = nil, nil }, yes},
		{"namespaceSelector: {}", func(s *Subject) { s.Namespace = "kube-system" }, yes},
		{"namespaceSelector: {matchLabels: {env: prod}}", nil, yes},
		{"namespaceSelector: {matchLabels: {env: dev}}", nil, no},
		{"namespaceSelector: {matchLabels: {env: dev}}", func(s *Subject) { s.NamespaceLabels = nil }, maybe},
		{"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}", func(s *Subject) { s.NamespaceLabels = nil }, yes},
		{"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: bank}}", func(s *Subject) { s.NamespaceLabels = nil }, no},
		{"selector: {matchExpressions: [{key: tier, operator: NotIn, values: [web]}]}", nil, no},
		{"selector: {matchLabels: {tier: web}}", func(s *Subject) { s.Labels = labels.Set{} }, no},
		{"selector: {matchLabels: {tier: web}}", func(s *Subject) { s.Labels = nil }, maybe},
		{"selector: {matchLabels: {tier: web}}, kinds: [StatefulSet]", func(s *Subject) { s.Labels = nil }, no},
		{"selector: {matchLabels: {'not a key': web}}", nil, yes},
		{"kinds: [StatefulSet, Deployment]", nil, yes},
		{"kinds: [StatefulSet]", func(s *Subject) { s.Kind = "" }, maybe},
	} {
		subject := webIn("shop")
		if tc.change != nil {
			tc.change(subject)
		}
		got := no
		if selects, doubt := ofCluster(t, "p", tc.spec).Selects(subject); doubt != "" {
			got = maybe
		} else if selects {
			got = yes
		}
		if got != tc.want {
			t.Errorf("{%s} on %+v: got %s, want %s", tc.spec, subject, got, tc.want)
		}
	}
	own := OfPolicy(parse[snugv1.SizingPolicy](t, "metadata: {name: p, namespace: kube-system}"))
	if len(Select([]*SizingPolicy{own}, webIn("kube-system")).Policies) != 1 || len(Select([]*SizingPolicy{own}, webIn("shop")).Policies) != 0 {
		t.Error("a SizingPolicy doesn't select its namespace, and that alone")
	}
}

func TestAShortLivedWorkloadIsSizedOnlyByItsKind(t *testing.T) {
	job := &Subject{Ref: workload.RefTo("ci", "batch/v1", "Job", "build-1"), ShortLived: true}
	all, jobs := ofCluster(t, "all", "priority: 1, vertical: {mode: InPlace}"), ofCluster(t, "jobs", "kinds: [Job], vertical: {mode: Initial}")
	if Select([]*SizingPolicy{all}, job).Sizing != nil || Select([]*SizingPolicy{all, jobs}, job).Sizing != jobs {
		t.Error("the wrong policy sizes a Job")
	}
}

func TestAnInvalidPolicyNamesItsFault(t *testing.T) {
	for spec, want := range map[string]string{
		"selector: {matchLabels: {'a b': c}}":                                                 "selector: ",
		"namespaceSelector: {matchExpressions: [{key: a, operator: Is}]}":                     "namespaceSelector: ",
		"guardrails: {timeZone: Europe/Berlim}":                                               `timeZone "Europe/Berlim"`,
		"guardrails: {timeZone: Local}":                                                       `timeZone "Local"`,
		"guardrails: {windows: [{from: '9am', to: '16:00'}]}":                                 "two different times of day",
		"guardrails: {windows: [{from: '9:00', to: '09:00'}]}":                                "two different times of day",
		"guardrails: {windows: [{days: [Monday], from: '09:00', to: '16:00'}]}":               `the day "Monday"`,
		"guardrails: {freezes: [{from: '2027-02-01T00:00:00Z', to: '2027-01-01T00:00:00Z'}]}": "before its to",
		"guardrails: {containers: [{name: '*', cpu: {min: 1}}, {name: a, cpu: {max: 50m}}]}":  "the cpu min of 1 for a is above its max of 50m",
		"vertical: {containers: [{name: a, memory: {max: 512}}]}":                             "give it a unit",
	} {
		if got := ofCluster(t, "p", spec).Invalid; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestGuardrailsBindTogether(t *testing.T) {
	platform := ofCluster(t, "platform", `guardrails: {minChange: {cpu: 20m}, containers: [
		{name: '*', cpu: {min: 50m}, memory: {max: 16Gi}}, {name: proxy, cpu: {ignore: true}}, {name: tiny, cpu: {min: 5m}}]}`)
	team := ofCluster(t, "team", "guardrails: {containers: [{name: '*', memory: {max: 4Gi}}, {name: batch, cpu: {max: 40m}}]}")
	all := Select([]*SizingPolicy{team, platform}, webIn("shop")).Guardrails()
	own := ofVertical(*parse[snugv1.Vertical](t, `containers: [{name: '*', cpu: {min: 10m, max: 20m}, memory: {min: 8Gi}, startupBoost: {factor: 2}}, {name: proxy, cpu: {ignore: false}}]`))
	guarded := all.Apply(own)

	app := guarded.For("app").Resource
	if cpu, memory := app[compute.CPU], app[compute.Memory]; cpu.Min != 50 || cpu.Max != 50 || memory.Min != 4*compute.GiB || memory.Max != 4*compute.GiB {
		t.Errorf("app has %+v", app)
	}
	if got := app[compute.CPU].BoundAt(compute.CPU, 50) + ", " + app[compute.Memory].BoundAt(compute.Memory, 4*compute.GiB); got != "min is 50m in ClusterSizingPolicy/platform, max is 4Gi in ClusterSizingPolicy/team" {
		t.Error(got)
	}
	if proxy := guarded.For("proxy"); !proxy.Resource[compute.CPU].Ignore || proxy.Boost.Apply(100) != 100 {
		t.Errorf("proxy has %+v", proxy)
	}
	if tiny := guarded.For("tiny").Resource[compute.CPU]; tiny.Min != 10 || tiny.Max != 20 {
		t.Errorf("tiny has %+v", tiny)
	}
	want := "the cpu min of 50m in ClusterSizingPolicy/platform is above the max of 40m in ClusterSizingPolicy/team"
	if all.Conflict("app") != "" || all.Conflict("batch") != want {
		t.Errorf("the conflicts are %q and %q", all.Conflict("app"), all.Conflict("batch"))
	}
}

func drawBounds(t *rapid.T, r compute.Resource) *snugv1.ResourceBounds {
	unit := [...]int64{compute.CPU: 50, compute.Memory: 64 * compute.MiB}[r]
	least := rapid.Int64Range(0, 8).Draw(t, "min")
	bounds := &snugv1.ResourceBounds{Min: new(r.Quantity(least * unit)), Ignore: new(rapid.IntRange(0, 9).Draw(t, "ignore") == 9)}
	if rapid.Bool().Draw(t, "has a max") {
		bounds.Max = new(r.Quantity((least + rapid.Int64Range(1, 20).Draw(t, "max")) * unit))
	}
	return bounds
}

func drawGuardrails(t *rapid.T) *snugv1.Guardrails {
	g := &snugv1.Guardrails{
		TimeZone:  rapid.SampledFrom([]string{"", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"}).Draw(t, "zone"),
		MinChange: &snugv1.MinChange{CPU: new(compute.CPU.Quantity(rapid.Int64Range(0, 50).Draw(t, "minChange")))},
	}
	g.Containers = []snugv1.ContainerGuardrail{{Name: rapid.SampledFrom([]string{"*", "app"}).Draw(t, "name"), CPU: drawBounds(t, compute.CPU), Memory: drawBounds(t, compute.Memory)}}
	for range rapid.IntRange(0, 2).Draw(t, "windows") {
		from := rapid.IntRange(0, 47).Draw(t, "from")
		to := (from + rapid.IntRange(1, 47).Draw(t, "length")) % 48
		g.Windows = append(g.Windows, snugv1.Window{
			Days: rapid.SliceOfDistinct(rapid.SampledFrom([]string{"Mon", "Fri", "Sat", "Sun"}), rapid.ID).Draw(t, "days"),
			From: fmt.Sprintf("%02d:%02d", from/2, from%2*30), To: fmt.Sprintf("%02d:%02d", to/2, to%2*30),
		})
	}
	if rapid.Bool().Draw(t, "freezes") {
		from := drawTime(t)
		g.Freezes = []snugv1.Freeze{{From: metav1.NewTime(from), To: metav1.NewTime(from.Add(time.Duration(rapid.IntRange(1, 100).Draw(t, "hours")) * time.Hour))}}
	}
	return g
}

// drawTime covers the weeks in which each zone of drawGuardrails changes its clocks.
func drawTime(t *rapid.T) time.Time {
	start := rapid.SampledFrom([]time.Time{time.Date(2027, 3, 26, 0, 0, 0, 0, time.UTC), time.Date(2027, 10, 1, 0, 0, 0, 0, time.UTC), time.Date(2027, 10, 29, 0, 0, 0, 0, time.UTC)}).Draw(t, "season")
	return start.Add(time.Duration(rapid.IntRange(0, 10*24*4).Draw(t, "quarter hours")) * 15 * time.Minute)
}

func drawPolicies(t *rapid.T) (all []*SizingPolicy) {
	for i := range rapid.IntRange(1, 5).Draw(t, "policies") {
		meta := metav1.ObjectMeta{Name: fmt.Sprint("p", i/2), Namespace: "shop", CreationTimestamp: metav1.Unix(rapid.Int64Range(1, 2).Draw(t, "created"), 0)}
		spec := snugv1.SizingPolicySpec{Priority: rapid.Int32Range(0, 1).Draw(t, "priority"), Guardrails: drawGuardrails(t)}
		if rapid.Bool().Draw(t, "sizes") {
			spec.Vertical = &snugv1.Vertical{Mode: rapid.SampledFrom([]snugv1.Mode{snugv1.ModeRecommend, snugv1.ModeInPlace}).Draw(t, "mode")}
		}
		var object snugv1.PolicyObject = &snugv1.SizingPolicy{ObjectMeta: meta, Spec: spec}
		if i%2 == 0 {
			object = &snugv1.ClusterSizingPolicy{ObjectMeta: meta, Spec: snugv1.ClusterSizingPolicySpec{SizingPolicySpec: spec}}
		}
		if all = append(all, OfPolicy(object)); all[i].Invalid != "" {
			t.Fatal(all[i].Invalid)
		}
	}
	return all
}

func drawOwn(t *rapid.T) Policy {
	return ofVertical(snugv1.Vertical{Containers: []snugv1.ContainerPolicy{{
		Name: "app", CPU: &snugv1.ResourcePolicy{ResourceBounds: *drawBounds(t, compute.CPU)}, StartupBoost: &snugv1.StartupBoost{Factor: 3},
	}}})
}

func TestTheOrderOfPoliciesNeverMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policies, own, now := drawPolicies(t), drawOwn(t), drawTime(t)
		verdict := func(policies []*SizingPolicy) []any {
			selection := Select(policies, webIn("shop"))
			all := selection.Guardrails()
			return []any{selection, all.Apply(own), all.Conflict("app"), all.Closed(now), all.Describe([]string{"app", "other"})}
		}
		if a, b := verdict(policies), verdict(rapid.Permutation(policies).Draw(t, "order")); !reflect.DeepEqual(a, b) {
			t.Fatalf("%+v\nagainst\n%+v", a, b)
		}
	})
}

func TestAddingAGuardrailNeverWidensWhatIsAllowed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policies, own, now := drawPolicies(t), drawOwn(t), drawTime(t)
		fewer, more := Select(policies[1:], webIn("shop")).Guardrails(), Select(policies, webIn("shop")).Guardrails()
		if was, is := fewer.Closed(now), more.Closed(now); was != nil && (is == nil || !is.Until.IsZero() && is.Until.Before(was.Until)) {
			t.Fatalf("%+v became %+v", was, is)
		}
		if more.Conflict("app") != "" {
			return // the workload is held
		}
		was, is := fewer.Apply(own), more.Apply(own)
		for _, r := range compute.Resources() {
			before, after := was.For("app").Resource[r], is.For("app").Resource[r]
			if before.Ignore && !after.Ignore {
				t.Fatalf("%s is no longer ignored", r)
			}
			if after.Ignore {
				continue
			}
			// Whatever is recommended, the request lies within each guardrail that there was, and the new one.
			request := after.Bound(rapid.Int64Range(1, 2*compute.GiB).Draw(t, "recommended"))
			for _, g := range more {
				if alone := g.Bounds.For("app").Resource[r]; alone.Bound(request) != request || after.MinChange().Amount < g.MinChange[r] {
					t.Fatalf("%s of %d under %+v passes %s", r, request, after, g.Policy)
				}
			}
			if leakStop := rapid.Int64Range(1, 2*compute.GiB).Draw(t, "leak stop"); after.LimitCeiling(leakStop) > max(before.LimitCeiling(leakStop), after.Min) {
				t.Fatalf("the %s limit may rise to %d, from %d", r, after.LimitCeiling(leakStop), before.LimitCeiling(leakStop))
			}
			if boosted := is.For("app").Boost.Apply(request); r == compute.CPU && boosted > compute.OrUnbounded(more.For("app", r).Max.Amount) {
				t.Fatalf("a boost takes %d to %d", request, boosted)
			}
		}
	})
}

func TestOverlap(t *testing.T) {
	for _, tc := range []struct {
		a, b string
		want bool
	}{
		{"", "selector: {matchLabels: {a: b}}", true},
		{"selector: {matchLabels: {a: b}}", "selector: {matchLabels: {c: d}}", true},
		{"selector: {matchLabels: {a: b}}", "selector: {matchLabels: {a: c}}", false},
		{"selector: {matchLabels: {a: b}}", "namespaceSelector: {matchLabels: {a: c}}", true},
		{"namespaceSelector: {matchLabels: {a: b}}", "namespaceSelector: {matchExpressions: [{key: a, operator: DoesNotExist}]}", false},
		{"selector: {matchExpressions: [{key: a, operator: Exists}]}", "selector: {matchExpressions: [{key: a, operator: NotIn, values: [b]}]}", true},
		{"kinds: [Deployment]", "kinds: [CronJob]", false},
	} {
		if a, b := ofCluster(t, "a", tc.a), ofCluster(t, "b", tc.b); a.MayOverlap(b) != tc.want || b.MayOverlap(a) != tc.want {
			t.Errorf("{%s} and {%s}: want %t", tc.a, tc.b, tc.want)
		}
	}
}

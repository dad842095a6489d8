package record

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/sizing"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// example sets every field of format 1.
func example() *Record {
	at := time.Date(2026, 3, 2, 9, 30, 0, 0, time.UTC)
	amounts := compute.Amounts{250, 256 * compute.MiB}
	size := compute.Size{Request: amounts, Limit: amounts}
	targets := plan.Targets{"app": {AtLeast: amounts, AtMost: amounts, MemoryLimit: 7, Min: amounts}}
	r := New(workload.Ref{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}.Whole())
	r.Decisions = Decisions{
		GoneSince: at, Advice: "fewer",
		Recommendations: map[string]sizing.Recommendation{"app": {
			Request: amounts, Reason: [2]sizing.Reason{{Basis: sizing.BusyUse, Observed: 1}, {Basis: sizing.OOMKill, Observed: 2}}, MemoryLimit: 3, Doubt: "young",
		}},
		Plan: plan.State{
			Applied:    targets,
			Step:       &plan.Step{Previous: targets, Started: at, Tried: at, Done: at},
			Backoff:    plan.Backoff{Count: 1, Until: at, Cause: "a restart"},
			Template:   plan.Template{Containers: []plan.TemplateContainer{{Name: "app", Role: workload.Sidecar, Size: size}}, GuessedFrom: "revision"},
			Floors:     map[string]plan.Floor{"app": {Request: amounts, Until: at}},
			Originals:  map[string]map[string]compute.Size{"revision": {"app": size}},
			Refusals:   map[types.UID]plan.Refusal{"pod": {Hold: plan.Hold{Reason: plan.ResizeRefused, Message: "no"}, Request: amounts, Until: at}},
			Disruption: &plan.Disruption{Pod: "pod", Name: "web-0", At: at, Evicted: true, Was: size},
			ResizedAt:  at, RaisedAt: at, NoEvictionUntil: at, UnschedulableUntil: at, UnschedulableFor: [2]bool{true, true}, QuotaShare: &size,
		},
	}
	history := r.History("app")
	for i := range 3 {
		history.Add(usage.Round{
			Time: at.Add(time.Duration(i) * 20 * time.Minute), Span: 20 * time.Minute, Run: usage.RunOutcome(i),
			Samples: []usage.Sample{{Cores: 0.25 * float64(i+1), Bytes: 200 * compute.MiB}, {Cores: 0.125, Bytes: 100 * compute.MiB}},
		})
	}
	history.AddKill(usage.Kill{Time: at, Limit: 128 * compute.MiB})
	return r
}

func stored(t *testing.T) *snugv1.WorkloadRecord {
	t.Helper()
	encoded, err := example().Encode("snug-system")
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// The file is what users have stored. It is never regenerated: a new format adds a file.
func TestFormat1OpensWhole(t *testing.T) {
	text, err := os.ReadFile("testdata/format1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var frozen snugv1.WorkloadRecord
	if err := yaml.UnmarshalStrict(text, &frozen); err != nil {
		t.Fatal(err)
	}
	for _, from := range []*snugv1.WorkloadRecord{&frozen, stored(t)} {
		if got, err := Decode(from); err != nil || !reflect.DeepEqual(got, example()) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestEachPartOfAWorkloadHasARecordOfItsOwn(t *testing.T) {
	part := example()
	part.Key.Part = "0"
	encoded, err := part.Encode("snug-system")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Decode(encoded); err != nil || got.Key != part.Key || encoded.Name == stored(t).Name {
		t.Errorf("%s is %+v, %v", encoded.Name, got, err)
	}
}

func TestAnUnusableRecordSaysWhy(t *testing.T) {
	for want, damage := range map[string]func(*snugv1.WorkloadRecord){
		"from a newer snug":  func(r *snugv1.WorkloadRecord) { r.Format++ },
		"checksum is wrong":  func(r *snugv1.WorkloadRecord) { r.Histories["app"][20]++ },
		"cannot unmarshal":   func(r *snugv1.WorkloadRecord) { r.State.Raw = []byte(`{"plan": 1}`) },
		"Deployment/another": func(r *snugv1.WorkloadRecord) { r.Workload.Name = "another" },
	} {
		damaged := stored(t)
		damage(damaged)
		if _, err := Decode(damaged); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAContainerThatLeftIsForgottenOnlyOnceItIsOld(t *testing.T) {
	r := example()
	*r.History("gone") = *r.History("app")
	last := r.History("app").Last()
	r.Prune(last)
	if len(r.Histories) != 2 {
		t.Error("a recent container was dropped")
	}
	r.Prune(last.Add(time.Second))
	if len(r.Histories) != 1 || r.Histories["app"] == nil {
		t.Errorf("left: %v", r.Histories)
	}
}

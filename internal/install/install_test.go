package install

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestDescribe(t *testing.T) {
	for _, c := range []struct {
		version string
		facts   kube.Facts
		metrics error
		want    string
	}{
		{version: "v1.29.9", want: "needs 1.30 or later"},
		{version: "v1.30.3-eks-a737599", want: "can't resize pods in place"},
		{version: "v1.33.0", facts: kube.Facts{Server: plan.Features{Resize: true}}, want: "lowering a memory limit needs 1.34"},
		{version: "v1.30.0", metrics: errors.New("not found"), want: "(not found). snug learns no usage"},
		{version: "v1.30.0", facts: kube.Facts{UpstreamVPA: "pod a/b"}, want: "Autoscaler is running (pod a/b)"},
		{version: "v1.30.0", facts: kube.Facts{Goldilocks: "pod a/b"}, want: "Goldilocks is running (pod a/b)"},
	} {
		findings, err := describe(c.version, &c.facts, c.metrics)
		if err != nil {
			findings = []string{err.Error()}
		}
		if said := strings.Join(findings, "\n"); !strings.Contains(said, c.want) {
			t.Errorf("want %q in:\n%s", c.want, said)
		}
	}
}

func TestShortfalls(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		request, limit, used, killedAt int64
		listed, fatal                  bool
	}{
		"roomy":                  {request: 200, limit: 300, used: 100},
		"no request or limit":    {used: 100},
		"request under the peak": {request: 50, limit: 300, used: 100, listed: true},
		"limit under the peak":   {request: 50, limit: 80, used: 100, listed: true, fatal: true},
		"killed between samples": {request: 200, limit: 200, used: 100, killedAt: 200, listed: true, fatal: true},
		"raised since the kill":  {request: 300, limit: 300, used: 100, killedAt: 200},
	} {
		r := record.New(workload.Ref{Name: "web"}.Whole())
		size := compute.Size{Request: compute.Amounts{0, c.request * compute.MiB}, Limit: compute.Amounts{0, c.limit * compute.MiB}}
		r.Plan.Template.Containers = []plan.TemplateContainer{{Name: "app", Size: size}, {Name: "never sampled", Size: size}}
		r.History("app").Add(usage.Round{Time: now, Span: time.Minute, Samples: []usage.Sample{{Pod: "web-0", Bytes: c.used * compute.MiB}}})
		if c.killedAt != 0 {
			r.History("app").AddKill(usage.Kill{Time: now, Limit: c.killedAt * compute.MiB})
		}
		if found := Shortfalls(r); (len(found) == 1) != c.listed || len(found) > 0 && found[0].Fatal != c.fatal {
			t.Errorf("%s: %+v", name, found)
		}
	}
}

package operator

import (
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestWhatIsStoredAndForHowLong(t *testing.T) {
	now := time.Unix(1e9, 0)
	deployment, job, custom := workload.Ref{Group: "apps", Kind: "Deployment"}, workload.Ref{Group: "batch", Kind: "Job"}, workload.Ref{Group: "tekton.dev", Kind: "TaskRun"}
	for name, c := range map[string]struct {
		ref             workload.Ref
		sampled, podAge time.Duration
		bound, periodic bool
		stored          bool
		afterlife       time.Duration
	}{
		"a short run":              {ref: custom, sampled: 5 * time.Minute},
		"a short run, targeted":    {ref: custom, sampled: 5 * time.Minute, bound: true, stored: true, afterlife: keepGone},
		"a long run":               {ref: custom, sampled: 3 * time.Hour, stored: true, afterlife: time.Hour},
		"between runs":             {ref: custom, sampled: 5 * time.Minute, periodic: true, afterlife: time.Hour},
		"an old service, just met": {ref: custom, podAge: 48 * time.Hour, stored: true, afterlife: time.Hour},
		"an old service":           {ref: custom, sampled: 48 * time.Hour, stored: true, afterlife: keepGone},
		"a Job of any length":      {ref: job, sampled: 48 * time.Hour},
		"a preview":                {ref: deployment, sampled: 5 * time.Minute, stored: true, afterlife: time.Hour},
		"a Deployment":             {ref: deployment, sampled: 48 * time.Hour, stored: true, afterlife: keepGone},
	} {
		w := &kube.Workload{Link: workload.Link{Ref: c.ref}, Pods: []*workload.Pod{{Created: now.Add(-c.podAge)}}}
		if c.bound {
			w.Bindings = []*kube.Binding{{}}
		}
		e := &entry{Record: record.New(c.ref.Whole()), periodic: c.periodic}
		for _, at := range []time.Time{now.Add(-c.sampled), now} {
			e.History("app").Add(usage.Round{Time: at, Samples: []usage.Sample{{Pod: "a", Cores: 1, Bytes: 1 << 20}}})
		}
		e.disposable = disposable(w, e.span(), now)
		if e.storable() != c.stored || e.afterlife(c.bound) != c.afterlife {
			t.Errorf("%s: stored %t and kept for %s, want %t and %s", name, e.storable(), e.afterlife(c.bound), c.stored, c.afterlife)
		}
	}
}

package operator

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// run is one container of one Job.
type run struct {
	job       types.UID
	container string
}

// countRuns counts a run as sampled once it has had enough samples. It needs the lock.
func (e *entry) countRuns(pods []*workload.Pod, container string, round *usage.Round) {
	runs := map[run]bool{}
	for _, pod := range pods {
		if slices.ContainsFunc(round.Samples, func(s usage.Sample) bool { return s.Pod == pod.Name }) {
			runs[run{pod.Job, container}] = true
		}
	}
	for r := range runs {
		e.sampled.setRun(r, e.sampled.perRun[r]+1)
		if e.sampled.perRun[r] == usage.SamplesPerRun {
			e.History(container).AddRun(usage.RunSampled)
		}
	}
}

// endRun counts a run that ended before it was sampled, once for all of its Job's pods.
func (e *entry) endRun(pod *workload.Pod) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s := &e.sampled; s.lastJob != pod.Job {
		maps.DeleteFunc(s.perRun, func(r run, _ int) bool { return r.job == s.lastJob })
		s.lastJob = pod.Job
	}
	for _, c := range pod.Containers {
		if r := (run{pod.Job, c.Name}); c.Role != workload.Init && e.sampled.perRun[r] < usage.SamplesPerRun {
			e.History(c.Name).AddRun(usage.RunTooShort)
			e.sampled.setRun(r, usage.SamplesPerRun)
			e.unsaved = true
		}
	}
}

func (s *sampled) setRun(r run, samples int) {
	if s.perRun == nil {
		s.perRun = map[run]int{}
	}
	s.perRun[r] = samples
}

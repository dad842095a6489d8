package metricsapi

import (
	"hash/maphash"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/internal/source"
)

// A reading is believed only within this distance of the operator's clock.
const (
	maxAge  = 5 * time.Minute
	maxLead = time.Minute
)

// Readings hold the newest usage of each container. Names are kept as hashes, so that a cluster's
// readings are one table with nothing in it for the garbage collector to follow.
type Readings struct {
	seed        maphash.Seed
	byName      map[uint64]reading
	largestNode compute.Amounts
}

type containerName struct{ namespace, pod, container string }

type reading struct {
	unixSeconds int64
	window      time.Duration
	cores       float64
	bytes       int64
}

func newReadings(cluster Extent) *Readings {
	return &Readings{maphash.MakeSeed(), make(map[uint64]reading, cluster.Pods), cluster.LargestNode}
}

// add leaves out use far above what any node has, which only a faulty source reports.
func (r *Readings) add(name containerName, read reading) {
	if r.largestNode == (compute.Amounts{}) || read.within(r.largestNode) {
		r.byName[maphash.Comparable(r.seed, name)] = read
	}
}

// Of gathers a round per container from a workload's pods. It leaves out readings that are
// stale, absurd, of a container that isn't running, or of an earlier pod with the same name.
func (r *Readings) Of(namespace string, pods []*workload.Pod, now time.Time, interval time.Duration) source.Usage {
	rounds := map[string]*usage.Round{}
	for _, pod := range pods {
		for i := range pod.Containers {
			c := &pod.Containers[i]
			if !pod.Live() || c.Role == workload.Init || !c.Running {
				continue
			}
			read := r.byName[maphash.Comparable(r.seed, containerName{namespace, pod.Name, c.Name})]
			at, sample := time.Unix(read.unixSeconds, 0), usage.Sample{Pod: pod.Name, Cores: read.cores, Bytes: read.bytes}
			current := !at.Before(pod.Created) && now.Sub(at) <= maxAge && at.Sub(now) <= maxLead
			// A running container always holds some memory, so none means a missing reading.
			if !current || sample.Bytes == 0 || !sample.Plausible() || !read.within(ceilingOf(c)) {
				continue
			}
			round := rounds[c.Name]
			if round == nil {
				// Twice the interval allows for jitter. A longer wait is a gap.
				round = &usage.Round{Span: max(2*interval, read.window), Samples: make([]usage.Sample, 0, len(pods))}
				rounds[c.Name] = round
			}
			round.Samples = append(round.Samples, sample)
			if at.After(round.Time) {
				round.Time = at
			}
		}
	}
	return source.Usage{Rounds: rounds}
}

// within allows twice a ceiling, for the rounding of a source and what a node keeps back.
func (r reading) within(ceiling compute.Amounts) bool {
	return r.cores*compute.Core <= 2*float64(ceiling[compute.CPU]) && float64(r.bytes) <= 2*float64(ceiling[compute.Memory])
}

// ceilingOf is the most that the kernel can have allowed the container.
func ceilingOf(c *workload.Container) (ceiling compute.Amounts) {
	for _, r := range compute.Resources() {
		ceiling[r] = max(c.Actual.Ceiling(r), c.Original.Ceiling(r))
	}
	return ceiling
}

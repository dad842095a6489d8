package sizing

import (
	"cmp"
	"math"
	"slices"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/usage"
)

const (
	// peakHeadroom is how far peak demand must clear what maxReplicas carry at the target.
	peakHeadroom = 1.15
	// idleShare is the most of the target that an idle pod may take up.
	idleShare = 0.8
	// safetyMargin keeps a new request from turning unsafe at the next small peak.
	safetyMargin = 1.1
	// worthMoving is the saving that a safe request moves for.
	worthMoving = 0.05
	// asGood is how near the cheapest a request must be for its closeness to today's to decide.
	asGood = 0.005
	// bytesPerMillicore is the memory that costs as much as a millicore: clouds charge about as much for a core as for 7.5GiB.
	bytesPerMillicore = 7.5 * compute.GiB / compute.Core
)

// Member is a container of a pod that an HPA scales.
type Member struct {
	Name    string
	History *usage.History
	// Recommendation is the per-pod one going in. BesideHPA replaces its CPU where the HPA depends on it.
	Recommendation Recommendation
	// Present is the CPU request to stay at or move from, and Reason how that came about.
	Present int64
	Reason  Reason
	// Running is the CPU request that the pods have now.
	Running int64
	// Memory is what the container will reserve.
	Memory int64
	// Min and Max bound the CPU request. Max is zero for no bound.
	Min, Max int64
	// Fixed is true where the CPU request is not snug's to change.
	Fixed bool
}

// BesideHPA sizes CPU from the workload's total demand. An HPA holds each pod's use near a share of
// its request, so sizing from one pod's use would spiral to a bound on the replicas.
//
// It returns advice on the HPA's bounds, or "".
func BesideHPA(pod []Member, scaler *horizontal.Scaler, options Options) (advice string) {
	settled := map[string]bool{}
	for _, metric := range scaler.CPUMetrics() {
		j := joint{scaler: scaler, target: metric.Target, fixed: metric.PodRequest}
		for i := range pod {
			m := &pod[i]
			j.rest += float64(m.Memory) / bytesPerMillicore
			request := m.Present
			if !m.Fixed && (settled[m.Name] || metric.Container != "" && metric.Container != m.Name) {
				request = m.Recommendation.Request[compute.CPU]
			}
			switch {
			case metric.Container != "" && metric.Container != m.Name:
				j.rest += float64(request)
			case metric.PodRequest != 0:
				j.counted = append(j.counted, m)
			case m.Fixed || settled[m.Name]:
				j.fixed, j.counted = j.fixed+request, append(j.counted, m)
			default:
				j.free, j.counted, settled[m.Name] = append(j.free, m), append(j.counted, m), true
			}
		}
		advice = cmp.Or(j.size(options), advice)
	}
	return advice
}

// joint sizes the containers behind one metric. Requests are sums over those containers.
type joint struct {
	scaler *horizontal.Scaler
	target float64
	demand demand
	loads  durationCurve
	// counted are the containers in the metric. free are those that may move, and fixed is the request of the others, or the pod's own.
	counted, free []*Member
	fixed         int64
	// least has a floor for each of free.
	least []floor
	// rest is what else a pod costs, in millicores.
	rest float64
}

// floor is the least request of a container, and the use of the hot pod that sets it, if one does.
type floor struct{ request, hot int64 }

func (j *joint) size(options Options) (advice string) {
	var histories []*usage.History
	present, running := j.fixed, j.fixed
	for _, m := range j.counted {
		histories = append(histories, m.History)
	}
	j.demand = demandOf(histories)
	confident := j.demand.covered >= options.MinHistory && !slices.ContainsFunc(histories, func(h *usage.History) bool { return stale(h, options) })
	for _, m := range j.free {
		present, running = present+m.Present, running+cmp.Or(m.Running, m.Present)
		m.Recommendation.Request[compute.CPU], m.Recommendation.Reason[compute.CPU] = m.Present, m.Reason
		if !confident {
			m.Recommendation.Doubt = cmp.Or(m.Recommendation.Doubt, "less than "+FormatDuration(options.MinHistory)+" of history of total demand")
		}
	}
	if len(j.demand.hours) == 0 {
		return ""
	}
	// A short history is always flat, which says nothing of idle use.
	if confident {
		j.demand.netOfIdle(j.scaler.MinReplicas)
	}

	// Without a request in every container, the HPA can't work at all.
	lacking := slices.ContainsFunc(j.free, func(m *Member) bool { return m.Present == 0 })
	unsafe := j.coverHotPods() || lacking || float64(present) < j.leastSafe()
	if len(j.free) > 0 && (unsafe || confident) {
		j.loads = j.demand.curve()
		if best := j.cheapest(float64(present), confident); unsafe || j.cost(best) <= (1-worthMoving)*j.cost(float64(present)) {
			j.share(best)
		}
	}
	if !confident {
		return ""
	}
	return j.advise(float64(running))
}

// coverHotPods keeps each request from under a hot pod's use, and reports whether one is there now.
// More replicas don't relieve such a pod, and the HPA, which sees only the mean, doesn't add any for it.
func (j *joint) coverHotPods() (short bool) {
	for _, m := range j.free {
		hot := hotUse(m.History)
		b, most := cpuBand(hot), compute.OrUnbounded(m.Max)
		short = short || m.Present < min(compute.Scale(hot, b.low), most)
		least := floor{request: max(m.Min, leastCPU)}
		if covers := min(compute.CPU.RoundUp(compute.Scale(hot, b.target)), most); covers > least.request {
			least = floor{covers, hot}
		}
		j.least = append(j.least, least)
	}
	return short
}

// leastSafe is the request at which peak demand fits in maxReplicas, and an idle pod is well under the target.
func (j *joint) leastSafe() float64 {
	atPeak := peakHeadroom*j.demand.peak()/float64(j.scaler.MaxReplicas) + j.demand.idle
	return max(atPeak, j.demand.idle/idleShare) / j.target
}

// cost replays the HPA over the history, and prices whole pods.
func (j *joint) cost(request float64) float64 {
	perPod := max(j.target*request-j.demand.idle, 1e-6)
	return j.loads.podHours(perPod, float64(j.scaler.MinReplicas), float64(j.scaler.MaxReplicas)) * (request + j.rest)
}

// cheapest tries safe requests 3% apart.
func (j *joint) cheapest(present float64, mayShrink bool) float64 {
	least, most := float64(j.fixed), float64(j.fixed)
	for i, m := range j.free {
		least, most = least+float64(j.least[i].request), most+float64(compute.OrUnbounded(m.Max))
	}
	low := max(j.leastSafe()*safetyMargin, least)
	if !mayShrink {
		low = max(low, present)
	}
	// A program that can't use more than a pod has so far would never reach a higher target, and never be scaled out.
	low, high := min(low, most), min(max(low, present, j.demand.podPeak/j.target), most)

	type candidate struct{ request, cost float64 }
	var candidates []candidate
	lowest := math.Inf(1)
	for request := low; request <= high; request *= 1.03 {
		candidates = append(candidates, candidate{request, j.cost(request)})
		lowest = min(lowest, candidates[len(candidates)-1].cost)
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.cost > lowest*(1+asGood) })
	return slices.MinFunc(candidates, func(a, b candidate) int {
		return cmp.Compare(math.Abs(a.request-present), math.Abs(b.request-present))
	}).request
}

// share splits a request among the free containers by what each uses, and gives what a bound takes
// from one to the others.
func (j *joint) share(request float64) {
	split := func(scale float64) (requests []int64, total int64) {
		for i, m := range j.free {
			used := max(j.demand.means[slices.Index(j.counted, m)], 1e-6)
			requests = append(requests, min(max(compute.CPU.RoundUp(int64(min(used*scale, compute.Unbounded))), j.least[i].request), compute.OrUnbounded(m.Max)))
			total += requests[len(requests)-1]
		}
		return requests, total
	}
	low, high := 1e-12, 1e15
	for high/low > 1.001 {
		if _, total := split(math.Sqrt(low * high)); float64(j.fixed+total) >= request {
			high = math.Sqrt(low * high)
		} else {
			low = math.Sqrt(low * high)
		}
	}
	requests, _ := split(high)
	for i, m := range j.free {
		reason := Reason{TotalDemand, int64(j.demand.peak())}
		if least := j.least[i]; least.hot != 0 && requests[i] == least.request {
			reason = Reason{HotPod, least.hot}
		}
		if requests[i] != m.Present {
			m.Recommendation.Request[compute.CPU], m.Recommendation.Reason[compute.CPU] = requests[i], reason
		}
	}
}
